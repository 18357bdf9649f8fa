"""Fitting the policy to a teacher's choices, in the positions that the pupil itself reaches.

Learning only from the teacher's own games would leave the pupil lost after its first mistake
(Ross, Gordon and Bagnell, 2011). The loss is the cross-entropy of the teacher's action.
"""

from typing import NamedTuple

import numpy as np
import torch

from ...agents import load
from ...agents.agent import check_rules
from ...agents.asking import ask
from ...nets.actions import PADDING
from ...support.compiled import Ints
from ...support.errors import UserError
from .algorithm import Algorithm
from .batch import Batch
from .rollout import Rollout, by_slot


class Answers(NamedTuple):
    """A batch's decisions, and the teacher's answers to K of them."""

    rollout: Rollout
    decisions: Ints
    """[K]: those in which the teacher made no fault."""
    slots: Ints
    """[K]: where its action stands among the legal ones."""


class Distillation(Algorithm):
    """Imitation of `settings.teacher`, which may be any agent."""

    uses = ("teacher",)

    def setup(self) -> None:
        self._teacher = load(self.settings.teacher)
        check_rules(self._teacher, self.task.options.rules)

    def play(self, batch: Batch) -> Answers:
        rollout = self.collect(batch)
        answers = np.empty(len(rollout), np.int64)
        for block, games in rollout.positions():
            if len(games):
                answers[block] = ask(self._teacher, games.views(games.all_rows()))
        chosen = (rollout.cards == answers[:, None]) & (rollout.cards != PADDING)
        decisions, slots = chosen.nonzero()
        if len(answers) >= 20 and not len(decisions):
            raise UserError(
                f"{self._teacher.name} gave no legal action in {len(answers)} positions, so it "
                "cannot teach. Try it with `sevens match`."
            )
        return Answers(rollout, decisions, slots)

    def update(self, answers: Answers, batch: Batch) -> dict[str, float]:
        rollout, losses = answers.rollout, []
        for rows in self.minibatches(len(answers.decisions)):
            inputs, cards = (
                self.tensor(array.take(answers.decisions[rows], axis=0))
                for array in (rollout.inputs, rollout.cards)
            )
            log_probs = by_slot(self.network.scores(inputs, cards)).log_softmax(0).T
            loss = torch.nn.functional.nll_loss(log_probs, self.tensor(answers.slots[rows]))
            self.descend(loss)
            losses.append(loss.item())
        if not losses:
            return {}
        favourites = rollout.log_probs[answers.decisions].argmax(axis=1)
        return {
            "loss": float(np.mean(losses)),
            "agreement": float(np.mean(favourites == answers.slots)),
        }

    def _warm_up(self, batch: Batch) -> None:
        self.play(batch)
