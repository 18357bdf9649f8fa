"""How much better than usual an action was: by the critic, or by playing every one out."""

from dataclasses import dataclass

import numpy as np
import torch

from ...agents.agent import Agent
from ...agents.seating.loop import CALLER, Seating
from ...nets.features.arms import PADDING
from ...rules.options import Reward
from ...support.compiled import Flags, Floats, Ints, kernel
from .collector import BLOCK, Rollout
from .critic import Critic


@dataclass(frozen=True)
class Targets:
    """What PPO learns from, for K of a rollout's decisions."""

    decisions: Ints
    """[K]: indices into the rollout."""
    judged: Flags
    """[K, slots]: the actions that have an advantage."""
    advantages: Floats
    """[K, slots]"""
    critic_inputs: torch.Tensor
    """[K, ...]"""
    values: Floats
    """[K]: the critic's estimates when the games were played."""
    returns: Floats
    """[K]: what it should have said."""


def gae_targets(rollout: Rollout, critic: Critic, gamma: float, gae_lambda: float) -> Targets:
    """Generalised advantage estimates of the actions that were taken."""
    inputs = torch.cat([critic.prepare(games) for _, games in rollout.positions()])
    device = next(critic.parameters()).device
    with torch.no_grad():
        values = torch.cat([critic(block.to(device)) for block in inputs.split(2 * BLOCK)])
    old = values.cpu().numpy()
    gains = seat_advantages(rollout.rows, rollout.movers, old, rollout.payoffs, gamma, gae_lambda)
    judged = rollout.slots[:, None] == np.arange(rollout.cards.shape[1])
    return Targets(np.arange(len(old)), judged, judged * gains[:, None], inputs, old, old + gains)


@kernel
def seat_advantages(
    rows: Ints, seats: Ints, values: Floats, payoffs: Floats, gamma: float, gae_lambda: float
) -> Floats:
    """GAE along each seat's own decisions. A seat is paid once, on its last decision."""
    advantages = np.empty_like(values)
    target = payoffs.copy()  # For each seat, the lambda-return of the decision met next.
    for i in range(len(values) - 1, -1, -1):
        advantages[i] = target[rows[i], seats[i]] - values[i]
        target[rows[i], seats[i]] = gamma * (values[i] + gae_lambda * advantages[i])
    return advantages


def paired_targets(rollout: Rollout, players: list[Agent], reward: Reward) -> Targets:
    """The advantage of every legal action, from playing each out on the true deal.

    `players` stand for the rollout's opponents and, last, for the learner. The playouts of one
    decision share their deal and their luck, so most of the noise cancels. Most decisions show
    no difference between their actions, and are dropped.
    """
    seats = np.where(rollout.seats == CALLER, len(players) - 1, rollout.seats)
    offered = rollout.cards != PADDING
    results = np.zeros(offered.shape, np.float32)
    for block, games in rollout.positions():
        decisions, slots = offered[block].nonzero()
        branches = games.take(decisions)
        decisions += block.start
        rows, movers = branches.all_rows(), branches.state["turn"].copy()
        branches.play(rows, rollout.cards[decisions, slots])
        Seating(branches, players, seats.take(rollout.rows[decisions], axis=0)).run()
        results[decisions, slots] = branches.payoffs(rows, reward)[rows, movers]

    kept = np.flatnonzero((offered & (results != results[:, :1])).any(axis=1))
    chances, results = np.exp(rollout.log_probs[kept]), results[kept]
    gains = results - (chances * results).sum(axis=1, keepdims=True)
    # Weighted by its chance, each action counts as much as if it had been sampled.
    unvalued = np.zeros(len(kept), np.float32)
    no_inputs = torch.zeros(len(kept), 0)
    return Targets(kept, offered[kept], chances * gains, no_inputs, unvalued, unvalued)
