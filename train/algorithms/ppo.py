"""Proximal policy optimisation (Schulman and others, 2017) on whole games.

`play` plays a batch and judges the learner's actions, by a critic or by playing every one out.
`update` cuts them into minibatches. For each, `_evaluate` runs the networks, and sb3-contrib's
`MaskablePPO.train` takes one Adam step on this loss, as a test confirms:

    ratio = exp(log_prob - old_log_prob)
    loss = -mean(min(ratio * advantage, clip(ratio, 1 - clip_range, 1 + clip_range) * advantage))
           - ent_coef * mean(entropy)
           + vf_coef * mean((value - return) ** 2)
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...nets.actions import PADDING
from ...support.compiled import Flags, Floats, Ints
from ...support.errors import UserError
from ..sb3.insides import Minibatch, stock_update
from ..settings import Settings, tells_sides
from .algorithm import Algorithm
from .batch import Batch
from .critic import Critic
from .rollout import BLOCK, Rollout, by_slot

_FOR_THE_CRITIC = ("critic", "critic_width", "gamma", "gae_lambda", "vf_coef", "clip_range_vf")


@dataclass(frozen=True)
class Targets:
    """What PPO learns from, for K of a rollout's decisions."""

    rollout: Rollout
    decisions: Ints
    """[K]: indices into the rollout."""
    judged: Flags
    """[K, slots]: the actions that have an advantage."""
    advantages: Floats
    """[K, slots]"""
    critic_inputs: Ints
    """[K, ...]"""
    values: Floats
    """[K]: the critic's estimates when the games were played."""
    returns: Floats
    """[K]: what it should have said."""


class PPO(Algorithm):
    """PPO, with advantages from a critic or from paired playouts."""

    uses = (
        *("advantages", "playout", "ent_coef", "clip_range", "target_kl", "normalize_advantage"),
        *_FOR_THE_CRITIC,
    )

    @classmethod
    def unused(cls, settings: Settings) -> dict[str, str]:
        if settings.advantages == "paired":
            idle = dict.fromkeys(_FOR_THE_CRITIC, "paired advantages need no critic")
        else:
            idle = {"playout": "only paired advantages play games out"}
        return super().unused(settings) | idle

    def setup(self) -> None:
        settings = self.settings
        self.critic = None
        if settings.advantages == "gae":
            seats = max(settings.players) if settings.critic == "all-hands" else 1
            standing = self.task.options.rules.shows_standing
            self.critic = Critic(seats, settings.critic_width, tells_sides(settings), standing)

    def play(self, batch: Batch) -> Targets:
        settings, rollout = self.settings, self.collect(batch)
        if settings.workers > 1 and settings.target_kl:
            raise UserError(
                "target_kl would stop workers at different times. Use one or the other."
            )
        if self.critic:
            return gae_targets(rollout, self.critic, settings.gamma, settings.gae_lambda)
        return paired_targets(rollout, self._played_out(rollout, sample=settings.sample))

    def update(self, targets: Targets, batch: Batch) -> dict[str, float]:
        parts = list(self.minibatches(len(targets.decisions)))
        if not parts:
            return {}
        return stock_update(
            self,
            batch,
            map(partial(self._minibatch, targets), parts),
            per_epoch=len(parts) // self.settings.epochs,
            evaluate=self._evaluate,
            values=targets.values,
            returns=targets.returns,
        )

    def _minibatch(self, targets: Targets, rows: Ints) -> Minibatch:
        def take(array: np.ndarray, indices: Ints) -> Tensor:
            return self.tensor(array.take(indices, axis=0))

        rollout, decisions, width = (
            targets.rollout,
            targets.decisions[rows],
            targets.judged.shape[1],
        )
        # A decision may have several judged actions.
        judged, slots = np.divmod(np.flatnonzero(targets.judged.take(rows, axis=0)), width)
        return Minibatch(
            observations=(
                take(rollout.inputs, decisions),
                take(rollout.cards, decisions),
                take(targets.critic_inputs, rows),
            ),
            actions=self.tensor(slots * len(rows) + judged),
            old_log_prob=take(rollout.log_probs.ravel(), decisions[judged] * width + slots),
            advantages=take(targets.advantages.ravel(), rows[judged] * width + slots),
            old_values=take(targets.values, rows),
            returns=take(targets.returns, rows),
        )

    def _evaluate(self, seen: tuple[Tensor, ...], judged: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The values [N], the log probabilities of the judged actions, and the entropies [N].

        `judged` indexes the probabilities [slots, N], flattened.
        """
        inputs, cards, critic_inputs = seen
        scores = by_slot(self.network.scores(inputs, cards))
        log_probs = scores.log_softmax(dim=0)
        entropy = -(scores.softmax(dim=0) * log_probs).sum(dim=0)
        values = self.critic(critic_inputs) if self.critic else torch.zeros_like(entropy)
        return values, log_probs.flatten().index_select(0, judged), entropy

    def _warm_up(self, batch: Batch) -> None:
        self.play(batch)


def gae_targets(rollout: Rollout, critic: Critic, gamma: float, gae_lambda: float) -> Targets:
    """Generalised advantage estimates of the actions that were taken."""
    inputs = torch.from_numpy(rollout.read(lambda games: critic.prepare(games).numpy()))
    device = next(critic.parameters()).device
    with torch.no_grad():
        estimates = torch.cat([critic(block.to(device)) for block in inputs.split(2 * BLOCK)])
    values = estimates.cpu().numpy()
    gains = rollout.advantages(values, gamma, gae_lambda)
    judged = rollout.slots[:, None] == np.arange(rollout.cards.shape[1])
    return Targets(
        rollout=rollout,
        decisions=np.arange(len(rollout)),
        judged=judged,
        advantages=judged * gains[:, None],
        critic_inputs=inputs.numpy(),
        values=values,
        returns=values + gains,
    )


def paired_targets(rollout: Rollout, results: Floats) -> Targets:
    """The advantage of every legal action, from `play_out`'s results.

    Most decisions show no difference between their actions, and are dropped.
    """
    offered = rollout.cards != PADDING
    kept = np.flatnonzero((offered & (results != results[:, :1])).any(axis=1))
    chances, results = np.exp(rollout.log_probs[kept]), results[kept]
    gains = results - (chances * results).sum(axis=1, keepdims=True)
    unvalued = np.zeros(len(kept), np.float32)
    return Targets(
        rollout=rollout,
        decisions=kept,
        judged=offered[kept],
        advantages=chances * gains,  # So each action counts as much as if it had been sampled.
        critic_inputs=np.zeros((len(kept), 0), np.int64),
        values=unvalued,
        returns=unvalued,
    )
