"""Fitting the policy to a teacher's choices, in the positions that the pupil itself reaches.

Learning only from the teacher's own games would leave the pupil lost after its first mistake
(Ross, Gordon and Bagnell, 2011). The loss is the cross-entropy of the teacher's action.
"""

from dataclasses import dataclass

import numpy as np
import torch

from ...agents import load
from ...agents.agent import check_rules
from ...agents.asking import ask
from ...nets.features.arms import PADDING
from ...support.compiled import Ints
from ...support.errors import UserError
from ..settings import ONLY_FOR_PPO, UNNAMED, scheduled
from .algorithm import Batch, Task
from .collector import WithRollout, by_slot, collect
from .torch_algorithm import TorchAlgorithm


@dataclass(frozen=True)
class Answers(WithRollout):
    """A batch's decisions, and the teacher's answers to K of them."""

    decisions: Ints
    """[K]: those in which the teacher made no fault."""
    slots: Ints
    """[K]: where its action stands among the legal ones."""


class Distillation(TorchAlgorithm[Answers]):
    """Imitation of `settings.teacher`, which may be any agent."""

    ignored_settings = ONLY_FOR_PPO

    def __init__(self, task: Task) -> None:
        teacher = task.settings.teacher
        if teacher is None or teacher == UNNAMED:
            raise UserError(
                "The teacher was an object, which files cannot hold. Pass it again as teacher=."
            )
        self._teacher = load(teacher)
        check_rules(self._teacher, task.options.rules)
        super().__init__(task)

    def play(self, batch: Batch) -> Answers:
        with self.own_torch_state(batch.seed):
            reward = self.task.options.reward
            rollout = collect(self.network, batch.games, batch.seats, batch.opponents, reward)
        answers = np.empty(len(rollout.rows), np.int64)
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

    def update(self, experience: Answers, batch: Batch) -> dict[str, float]:
        settings, rollout = self.settings, experience.rollout
        count = self.minibatches_of(len(experience.decisions), settings.batch_size, batch.ranks)
        if not count:
            return {}
        learning_rate = scheduled(settings, "learning_rate", batch.spent)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        losses = []
        with self.own_torch_state(batch.seed):
            self.network.train()
            for _ in range(settings.epochs):
                order = batch.rng.permutation(len(experience.decisions))
                for chosen in np.array_split(order, count):
                    decisions = experience.decisions[chosen]
                    inputs = self.rows_of(rollout.inputs.numpy(), decisions)
                    scores = self.network(inputs, self.rows_of(rollout.cards, decisions))
                    taught = self.rows_of(experience.slots, chosen)
                    loss = torch.nn.functional.nll_loss(by_slot(scores).log_softmax(0).T, taught)
                    self.optimizer.zero_grad()
                    loss.backward()
                    self.share_and_clip_gradients(batch.ranks, settings.max_grad_norm)
                    self.optimizer.step()
                    losses.append(loss.item())
            self.network.eval()
        favourites = rollout.log_probs[experience.decisions].argmax(axis=1)
        return {
            "train/loss": float(np.mean(losses)),
            "train/agreement": float(np.mean(favourites == experience.slots)),
            "train/learning_rate": learning_rate,
        }
