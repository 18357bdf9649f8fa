"""Playing a batch of whole games and keeping every decision of the learner."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..agents.agent import Agent
from ..agents.policy import sample_slots
from ..agents.seating import Seating
from ..nets.features import legal_actions
from ..nets.networks import Network
from ..rules.game_batch import Games
from ..rules.options import Reward
from ..support.compiled import Floats, Ints


@dataclass(frozen=True)
class Rollout:
    """G finished games, and the learner's N decisions in them in the order they were made."""

    games: Games
    seats: Ints
    """[G, 7]: who sat where: CALLER for the learner, else an index into `opponents`."""
    opponents: Sequence[Agent]
    payoffs: Floats
    """[G, 7]"""
    rows: Ints
    """[N]: the game of each decision."""
    before: Games
    """[N]: that game as it stood. Its turn is the deciding seat."""
    inputs: Tensor
    """[N, features]: what the network was given."""
    cards: Ints
    """[N, slots]: the legal actions, filled up with PADDING."""
    log_probs: Floats
    """[N, slots]: how likely each was to be laid."""
    slots: Ints
    """[N]: which was laid."""
    infer_seconds: float


def collect(
    network: Network, games: Games, seats: Ints, opponents: Sequence[Agent], reward: Reward
) -> Rollout:
    """Play freshly dealt games to their end, all in step, sampling the learner's cards."""
    seating = Seating(games, opponents, seats)
    device = next(network.parameters()).device
    rounds: list[tuple[np.ndarray, ...]] = []
    infer_seconds = 0.0
    live = games.all_rows()
    while len(live):
        rows, others = seating.step(live)
        live = np.concatenate([rows, others])
        if len(rows) == 0 and rounds:
            continue
        views = games.views(rows)
        cards = legal_actions(views.rows)
        started = time.perf_counter()
        inputs = network.prepare(views)
        with torch.no_grad():
            scores = network(inputs.to(device), torch.from_numpy(cards).to(device))
        log_probs = log_softmax(scores).cpu().numpy()
        infer_seconds += time.perf_counter() - started
        slots = sample_slots(np.exp(log_probs), views.rows)
        rounds.append((rows, games.take(rows).state, inputs.numpy(), cards, log_probs, slots))
        games.play(rows, cards[np.arange(len(rows)), slots])

    for agent, faults in zip(opponents, seating.faults, strict=True):
        if faults.any():
            warnings.warn(f"{agent.name} makes faults; `sevens match` counts them.", stacklevel=1)
    rows, before, features, cards, log_probs, slots = map(np.concatenate, zip(*rounds, strict=True))
    return Rollout(
        games=games,
        seats=seats,
        opponents=opponents,
        payoffs=games.payoffs(games.all_rows(), reward),
        rows=rows,
        before=Games(before),
        inputs=torch.from_numpy(features),
        cards=cards,
        log_probs=log_probs,
        slots=slots,
        infer_seconds=infer_seconds,
    )


def log_softmax(scores: Tensor) -> Tensor:
    """Each row as log probabilities. Torch vectorises this over long columns, not short rows."""
    return scores.T.contiguous().log_softmax(dim=0).T.contiguous()
