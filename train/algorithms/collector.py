"""Playing a batch of whole games and keeping every decision of the learner."""

import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...agents.agent import Agent
from ...agents.policy import sample_slots, softmax
from ...agents.seating.loop import Seating
from ...nets.features.arms import PADDING, legal_actions
from ...nets.model import Model
from ...nets.networks import Network, device_of
from ...rules.core import step
from ...rules.game_batch import Games
from ...rules.options import Reward
from ...support.compiled import Floats, Ints, Rows, kernel

# Decisions handled at once: few enough to stay in the CPU's cache.
BLOCK = 1024


@dataclass(frozen=True)
class Rollout:
    """G finished games, and the learner's N decisions in them in the order they were made."""

    dealt: Games
    """[G]: the games before their first move."""
    games: Games
    """[G]"""
    seats: Ints
    """[G, 7]: who sat where: CALLER for the learner, else an index into `opponents`."""
    opponents: Sequence[Agent]
    payoffs: Floats
    """[G, 7]"""
    rows: Ints
    """[N]: the game of each decision."""
    turns: Ints
    """[N]: its place in that game's move log."""
    inputs: Tensor
    """[N, features]: what the network was given."""
    cards: Ints
    """[N, slots]: the legal actions, filled up with PADDING."""
    log_probs: Floats
    """[N, slots]: how likely each was to be taken."""
    slots: Ints
    """[N]: which was taken."""
    infer_seconds: float

    @property
    def movers(self) -> Ints:
        """[N]: the seat that decided."""
        return np.asarray(self.games.state["movers"][self.rows, self.turns], np.int64)

    def positions(self, size: int = BLOCK) -> Iterator[tuple[slice, Games]]:
        """The decisions, `size` at a time, with each one's game as it stood.

        They are replayed from the move logs: keeping them all would take a kilobyte a decision.
        """
        replays = self.dealt.take(self.dealt.all_rows()).state
        for start in range(0, max(len(self.rows), 1), size):
            block = slice(start, start + size)
            stood = np.empty(len(self.rows[block]), replays.dtype)
            _replay(replays, self.games.state, self.rows[block], self.turns[block], stood)
            yield block, Games(stood)


@dataclass(frozen=True)
class WithRollout:
    """An algorithm's experience of a batch: the rollout, and whatever a subclass makes of it."""

    rollout: Rollout

    @property
    def rows(self) -> Ints:
        return self.rollout.rows

    @property
    def infer_seconds(self) -> float:
        return self.rollout.infer_seconds


@kernel
def _replay(replays: Rows, finished: Rows, rows: Ints, turns: Ints, stood: Rows) -> None:
    """Play each of `rows` on up to its turn, and copy it to `stood`."""
    for i in range(len(rows)):
        game, moves = replays[rows[i]], finished[rows[i]].moves
        while game.turns < turns[i]:
            step(game, moves[game.turns] + 0)
        stood[i] = game


def collect(
    network: Network, games: Games, seats: Ints, opponents: Sequence[Agent], reward: Reward
) -> Rollout:
    """Play freshly dealt games to their end, all in step, sampling the learner's actions."""
    dealt, seating = games.take(games.all_rows()), Seating(games, opponents, seats)
    model = Model.around(network)
    # The runtime that plays policies is the quicker on one thread, but has no more than that.
    on_one_thread = device_of(network).type == "cpu" and torch.get_num_threads() == 1
    score = model.with_weights(model.weights).scores if on_one_thread else model.torch_scores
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
        inputs, scores = network.prepare(views).numpy(), score(views, cards)
        infer_seconds += time.perf_counter() - started
        slots = sample_slots(softmax(scores), views.rows)
        rounds.append((rows, games.state["turns"][rows], inputs, cards, scores, slots))
        games.play(rows, cards[np.arange(len(rows)), slots])

    for agent, faults in zip(opponents, seating.faults, strict=True):
        if faults.any():
            warnings.warn(f"{agent.name} makes faults; `sevens match` counts them.", stacklevel=1)
    rows, turns, inputs, cards, scores, slots = map(np.concatenate, zip(*rounds, strict=True))
    # Few rows fill more than half their slots, and every later step pays for the empty ones.
    used = 1
    while used < cards.shape[1] and (cards[:, used] != PADDING).any():
        used += 1
    log_probs = by_slot(torch.from_numpy(scores[:, :used])).log_softmax(0).numpy()
    return Rollout(
        dealt=dealt,
        games=games,
        seats=seats,
        opponents=opponents,
        payoffs=games.payoffs(games.all_rows(), reward),
        rows=rows,
        turns=turns,
        inputs=torch.from_numpy(inputs),
        cards=np.ascontiguousarray(cards[:, :used]),
        log_probs=np.ascontiguousarray(log_probs.T),
        slots=slots,
        infer_seconds=infer_seconds,
    )


def by_slot(scores: Tensor) -> Tensor:
    """Scores [N, slots] as [slots, N]. Torch's softmax is slow along short rows."""
    return scores.T.contiguous()
