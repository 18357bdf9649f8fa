"""Proximal policy optimisation (Schulman and others, 2017) on whole games.

`play` plays a batch and judges the learner's actions. `update` cuts them into minibatches, and
for each takes one Adam step of sb3-contrib's `MaskablePPO.train` on this loss:

    ratio = exp(log_prob - old_log_prob)
    loss = -mean(min(ratio * advantage, clip(ratio, 1 - clip_range, 1 + clip_range) * advantage))
           - ent_coef * mean(entropy)
           + vf_coef * mean((value - return) ** 2)
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from ...agents.heuristics import HEURISTICS
from ...support.errors import UserError, check_choice
from ..sb3.insides import ActorCritic, Minibatch, Model
from ..settings import tells_sides
from .advantages import Targets, gae_targets, paired_targets
from .algorithm import Batch, Task
from .collector import WithRollout, by_slot, collect
from .critic import Critic
from .stand_ins import with_stand_ins
from .torch_algorithm import TorchAlgorithm


@dataclass(frozen=True)
class JudgedRollout(WithRollout):
    """A batch's decisions, and how good their actions turned out."""

    targets: Targets


@dataclass(frozen=True)
class Decisions:
    """What the networks are given for the N decisions of a minibatch."""

    inputs: Tensor
    cards: Tensor
    """[N, slots]: the legal actions, padded."""
    critic_inputs: Tensor


class PPO(TorchAlgorithm[JudgedRollout]):
    """PPO, with advantages from a critic or from paired playouts."""

    critic: Critic | None = None

    def __init__(self, task: Task) -> None:
        settings = task.settings
        check_choice("playout", settings.playout, (*HEURISTICS, "seated"))
        if settings.workers > 1 and settings.target_kl:
            raise UserError(
                "target_kl would stop workers at different times. Use one or the other."
            )
        super().__init__(task)
        paired = settings.advantages == "paired"
        self.ignored_settings = ("critic", "gamma", "gae_lambda") if paired else ("playout",)
        actor_critic = ActorCritic(lambda: self.policy)
        actor_critic.train_with(self.modules, self.optimizer, self._evaluate)
        # From here on, the model holds the settings that callbacks may change.
        self.model = Model(settings, actor_critic)

    def other_networks(self) -> dict[str, nn.Module]:
        settings = self.settings
        if settings.advantages == "paired":
            return {}
        seats = max(settings.players) if settings.critic == "all-hands" else 1
        standing = self.task.options.rules.shows_standing
        self.critic = Critic(seats, settings.critic_width, tells_sides(settings), standing)
        return {"critic": self.critic}

    def play(self, batch: Batch) -> JudgedRollout:
        reward = self.task.options.reward
        with self.own_torch_state(batch.seed):
            rollout = collect(self.network, batch.games, batch.seats, batch.opponents, reward)
            if self.critic is None:
                players = with_stand_ins([*batch.opponents, self.policy], self.settings.playout)
                targets = paired_targets(rollout, players, reward)
            else:
                targets = gae_targets(rollout, self.critic, self.model.gamma, self.model.gae_lambda)
        return JudgedRollout(rollout, targets)

    def update(self, experience: JudgedRollout, batch: Batch) -> dict[str, float]:
        model, targets = self.model, experience.targets
        count = self.minibatches_of(len(targets.decisions), model.batch_size, batch.ranks)
        if not count:
            return {}
        share_and_clip = partial(self.share_and_clip_gradients, batch.ranks)
        with self.own_torch_state(batch.seed):
            return model.train_on(
                lambda: self._minibatches(experience, count, batch.rng),
                values=targets.values,
                returns=targets.returns,
                spent=batch.spent,
                before_step=share_and_clip if batch.ranks.count > 1 else None,
            )

    def _minibatches(
        self, experience: JudgedRollout, count: int, rng: np.random.Generator
    ) -> Iterator[Minibatch]:
        """One epoch, in `count` parts of nearly equal size, so that none has a single row."""
        rollout, targets, rows_of = experience.rollout, experience.targets, self.rows_of
        width = rollout.cards.shape[1]
        for rows in np.array_split(rng.permutation(len(targets.decisions)), count):
            decisions = targets.decisions[rows]
            # A decision may have several judged actions.
            judged, slots = np.divmod(np.flatnonzero(targets.judged.take(rows, axis=0)), width)
            yield Minibatch(
                observations=Decisions(
                    inputs=rows_of(rollout.inputs.numpy(), decisions),
                    cards=rows_of(rollout.cards, decisions),
                    critic_inputs=rows_of(targets.critic_inputs.numpy(), rows),
                ),
                actions=torch.from_numpy(slots * len(rows) + judged).to(self.device),
                old_log_prob=rows_of(rollout.log_probs.ravel(), decisions[judged] * width + slots),
                advantages=rows_of(targets.advantages.ravel(), rows[judged] * width + slots),
                old_values=rows_of(targets.values, rows),
                returns=rows_of(targets.returns, rows),
            )

    def _evaluate(self, decisions: Decisions, judged: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The values [N], the log probabilities of the judged actions, and the entropies [N].

        `judged` indexes the probabilities [slots, N], flattened.
        """
        scores = by_slot(self.network(decisions.inputs, decisions.cards))
        log_probs = scores.log_softmax(dim=0)
        entropy = -(scores.softmax(dim=0) * log_probs).sum(dim=0)
        critic = self.critic
        values = torch.zeros_like(entropy) if critic is None else critic(decisions.critic_inputs)
        return values, log_probs.flatten().index_select(0, judged), entropy

    def sb3_model(self) -> Model:
        return self.model
