"""Playing a batch of whole games and keeping every decision of the learner."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...agents.agent import Agent, in_loop
from ...agents.choosing import sample_slots, softmax
from ...agents.seating.loop import Seating
from ...agents.seating.roster import CALLER
from ...nets.actions import NO_ACTION, PADDING, action_slots, by_action
from ...nets.model import Model
from ...nets.networks import Network
from ...nets.torch_modules import device_of
from ...rules.cards import ACTIONS
from ...rules.game_batch import Games
from ...rules.options import Options
from ...support.compiled import Flags, Floats, Ints, kernel
from ...support.errors import UserError
from .batch import Batch

# Decisions handled at once: few enough to stay in the CPU's cache.
BLOCK = 1024


@dataclass(frozen=True)
class Waiting:
    """N decisions that wait for the learner. The fields are those of a `Rollout`."""

    observations: Floats
    action_masks: Flags
    games: Ints
    seats: Ints


Chances = Callable[[Waiting], NDArray[Any] | Tensor]


@dataclass(frozen=True, eq=False)
class Rollout:
    """The learner's N decisions in a batch of finished games, in the order they were made.

    A turn with only one legal action is no decision. Every array is NumPy's.
    """

    games: Ints
    """int64[N]: the game of each decision, from 0 in each batch."""
    batch: Batch
    options: Options
    payoffs: Floats
    """float32[games, 7]: every seat's reward."""
    turns: Ints
    inputs: Floats
    # The legal actions stand in a few slots, filled up with PADDING.
    cards: Ints
    log_probs: Floats
    slots: Ints

    def __len__(self) -> int:
        return len(self.games)

    @cached_property
    def observations(self) -> Floats:
        """float32[N, size]: what the seat saw, as an environment gives it."""
        view, rules = self.options.view, self.options.rules
        return self.read(lambda games: games.views(games.all_rows()).observations(view, rules))

    @cached_property
    def action_masks(self) -> Flags:
        """bool[N, 53]: its legal actions."""
        return by_action(np.ones_like(self.log_probs), self.cards, 0) > 0

    @cached_property
    def probabilities(self) -> Floats:
        """float32[N, 53]: how likely each was to be taken."""
        return by_action(np.exp(self.log_probs), self.cards, 0)

    @cached_property
    def actions(self) -> Ints:
        """int64[N]: the action that was taken."""
        return np.asarray(self.cards[np.arange(len(self)), self.slots], np.int64)

    @cached_property
    def seats(self) -> Ints:
        """int64[N]: the seat that decided."""
        return np.asarray(self.batch.games.state["movers"][self.games, self.turns], np.int64)

    @cached_property
    def returns(self) -> Floats:
        """float32[N]: that seat's reward. It comes at the end of the game, and none before."""
        return np.asarray(self.payoffs[self.games, self.seats])

    @cached_property
    def following(self) -> Ints:
        """int64[N]: the same seat's next decision in the game, or -1 after its last."""
        owners = self.games * self.payoffs.shape[1] + self.seats
        order, following = owners.argsort(kind="stable"), np.full(len(self), -1)
        same = owners[order[:-1]] == owners[order[1:]]
        following[order[:-1][same]] = order[1:][same]
        return following

    @cached_property
    def holders(self) -> NDArray[np.int8]:
        """int8[N, 52]: who held each card, as a seat counted from the one that decided, or -1."""
        return self.read(Games.holders)

    def advantages(self, values: Floats, gamma: float = 1.0, gae_lambda: float = 1.0) -> Floats:
        """float32[N]: generalised advantage estimates, from a critic's `values` [N]."""
        values = np.ascontiguousarray(values, np.float32)
        if values.shape != (len(self),):
            raise UserError(
                f"Give one value for each of {len(self)} decisions, not {values.shape}."
            )
        rates = float(gamma), float(gae_lambda)
        return seat_advantages(self.games, self.seats, values, self.payoffs, *rates)

    def positions(self, size: int = BLOCK) -> Iterator[tuple[Ints, Games]]:
        # Some decisions at a time, with each one's game as it stood. To keep those would take a
        # kilobyte each, so they are replayed, which is quick game by game.
        order = self.games.argsort(kind="stable")
        for block in np.split(order, range(size, len(order), size)):
            yield block, self.batch.games.after(self.games[block], self.turns[block])

    def read(self, of_games: Callable[[Games], NDArray[Any]]) -> NDArray[Any]:
        # What a function says of each decision's position.
        whole = None
        for block, games in self.positions():
            part = of_games(games)
            if whole is None:
                whole = np.empty((len(self), *part.shape[1:]), part.dtype)
            whole[block] = part
        return np.asarray(whole)


def collect(
    network: Network, batch: Batch, options: Options, chances: Chances | None = None
) -> Rollout:
    """Play freshly dealt games to their end, all in step, drawing the learner's actions."""
    games, model = batch.games, Model.around(network)
    if games.over.any():
        raise UserError("A batch can be collected only once. Keep the rollout that it gave.")
    seating = Seating(games, batch.opponents, batch.seats)
    # The runtime that plays policies is the quicker on one thread, but has no more than that.
    on_one_thread = device_of(network).type == "cpu" and torch.get_num_threads() == 1
    score = model.with_weights(model.weights).scores if on_one_thread else model.torch_scores

    def decide(rows: Ints) -> tuple[NDArray[Any], ...]:
        views, turns = games.views(rows), games.state["turns"][rows]
        cards, started = action_slots(views.rows), time.perf_counter()
        inputs = network.prepare(views).numpy()
        if chances and len(rows):
            seen, masks = views.observations(options.view, options.rules), views.action_masks()
            waiting = Waiting(seen, masks.astype(bool), games=rows, seats=games.state["turn"][rows])
            scores = _scores_by(chances, waiting, cards)
        else:
            scores = score(views, cards)
        batch.work.infer_seconds += time.perf_counter() - started
        slots = sample_slots(softmax(scores), views.rows)
        games.play(rows, cards[np.arange(len(rows)), slots])
        return rows, turns, inputs, cards, scores, slots

    rounds = [decide(rows) for rows in seating.turns()] or [decide(games.all_rows()[:0])]
    for agent, faults in zip(batch.opponents, seating.faults, strict=True):
        if faults.any():
            warnings.warn(f"{agent.name} makes faults; `sevens match` counts them.", stacklevel=1)
    rows, turns, inputs, cards, scores, slots = map(np.concatenate, zip(*rounds, strict=True))
    batch.count(rows)
    # Few rows fill more than half their slots, and every later step pays for the empty ones.
    used = 1
    while used < cards.shape[1] and (cards[:, used] != PADDING).any():
        used += 1
    log_probs = by_slot(torch.from_numpy(scores[:, :used])).log_softmax(0).numpy()
    return Rollout(
        games=rows,
        batch=batch,
        options=options,
        payoffs=games.payoffs(games.all_rows(), options.reward),
        turns=turns,
        inputs=inputs,
        cards=np.ascontiguousarray(cards[:, :used]),
        log_probs=np.ascontiguousarray(log_probs.T),
        slots=slots,
    )


def play_out(rollout: Rollout, players: Sequence[Agent]) -> Floats:
    """[N, slots]: the deciding seat's reward after each legal action, on the true deal.

    `players` stand for the batch's opponents and, last, for the learner. The playouts of one
    decision share their deal and their luck, so most of the noise cancels between them.
    """
    batch, offered = rollout.batch, rollout.cards != PADDING
    seats = np.where(batch.seats == CALLER, len(players) - 1, batch.seats)
    results = np.zeros(offered.shape, np.float32)
    # Agents outside the compiled loop cost a call a turn, which more games at once spread thin.
    size = BLOCK if all(map(in_loop, players)) else 4 * BLOCK
    for block, games in rollout.positions(size):
        decisions, slots = offered[block].nonzero()
        branches = games.take(decisions)
        decisions = block[decisions]
        rows, movers = branches.all_rows(), branches.state["turn"].copy()
        branches.play(rows, rollout.cards[decisions, slots])
        Seating(branches, players, seats.take(rollout.games[decisions], axis=0)).run()
        results[decisions, slots] = branches.payoffs(rows, rollout.options.reward)[rows, movers]
    batch.work.playouts += int(offered.sum())
    return results


def by_slot(scores: Tensor) -> Tensor:
    """Scores [N, slots] as [slots, N]. Torch's softmax is slow along short rows."""
    return scores.T.contiguous()


def _scores_by(chances: Chances, turns: Waiting, cards: Ints) -> Floats:
    """An algorithm's own weights for each action, as the scores of the legal ones."""
    with torch.no_grad():
        weights = torch.as_tensor(chances(turns)).float().cpu().numpy()
    if weights.shape != turns.action_masks.shape:
        raise UserError(f"chances must give the shape [N, {ACTIONS}], not {list(weights.shape)}.")
    legal = np.where(cards == PADDING, 0, np.take_along_axis(weights, cards, axis=1))
    if not (np.isfinite(legal).all() and (legal >= 0).all() and legal.any(axis=1).all()):
        raise UserError("chances must give weights from 0 up, with some on a legal action.")
    return np.asarray(np.log(legal, out=np.full_like(legal, NO_ACTION), where=legal > 0))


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
