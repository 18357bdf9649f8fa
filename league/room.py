"""Playing deals: each once for every seat, with the line-up rotated, on a pool of threads."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import BinaryIO, Self, SupportsInt

import numpy as np

from ..agents.agent import Agent, check_rules, needs
from ..agents.asking import Fault
from ..agents.hosting.processes import CALLED_OFF
from ..agents.seating.loop import Seating
from ..rules.core import MAX_PLAYERS
from ..rules.game_batch import Games
from ..rules.records import record_line
from ..rules.variants import Rules
from ..support.chance import draws_below, stream
from ..support.compiled import Ints
from ..support.limits import THREADS
from ..support.option_advice import option
from ..support.outputs import check_output, locked
from ..support.threads import Threads, cores
from ..support.writing import atomic_writer
from .wording import policy_notes

# A larger batch is played in parts, so that its games stay in the CPU's cache.
_GAMES_AT_ONCE = 4096


@dataclass(frozen=True)
class Deals:
    """Deals to play at one table size."""

    numbers: Ints
    """int64[D]: each deal's number."""
    lineups: Ints
    """int64[D, players]: its agents, in seat order for the first game."""
    rotated: bool = True
    """Whether a deal is played once for each seat, or just once."""

    @property
    def games_a_deal(self) -> int:
        """How often each deal is played."""
        return int(self.lineups.shape[1]) if self.rotated else 1

    def seats(self) -> Ints:
        """int64[games, players]: the agents. In game g of a deal, its member m has seat m - g."""
        players = self.lineups.shape[1]
        members = (np.arange(self.games_a_deal)[:, None] + np.arange(players)) % players
        seats: Ints = self.lineups.take(members, axis=1).reshape(-1, players)
        return seats


@dataclass(frozen=True)
class Played:
    """How a batch went."""

    batch: Deals
    winning_seats: Ints
    """int64[D, games a deal]"""
    winners: Ints
    """int64[D, games a deal]: the winning agents."""
    places: Ints | None
    """int64[D, players]: the sum of each member's places, if places are played."""
    faults: Ints
    """int64[agents, kinds]"""
    records: bytes

    @property
    def games(self) -> int:
        """How many were played."""
        return self.winners.size

    @property
    def places_by_agent(self) -> Ints:
        """int64[agents]: the sum of each one's places, or zeros."""
        sums = np.zeros(len(self.faults), np.int64)
        if self.places is not None:
            np.add.at(sums, self.batch.lineups.ravel(), self.places.ravel())
        return sums


def mean_place(total: SupportsInt, games: SupportsInt) -> float | None:
    """The mean of a sum of places. They count from 1, so a sum of 0 means that none were played."""
    return int(total) / int(games) if int(total) else None


class _Space(threading.local):
    """Each thread's own array of games. Every batch reuses it, since zeroing a new one is slow."""

    def __init__(self) -> None:
        self.games = Games.empty(_GAMES_AT_ONCE)


class Room(ExitStack):
    """Agents at tables, as a context manager. Results follow from the seed and the deal numbers."""

    def __init__(
        self,
        agents: Sequence[Agent],
        seed: int,
        purpose: str,
        rules: Rules,
        *,
        threads: int | None = None,
        record: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        for agent in agents:
            check_rules(agent, rules)
        self.agents, self.rules = agents, rules
        self._key = stream(seed, purpose)
        self._order_key = stream(seed, f"{purpose} neighbours")
        self._record = None if record is None else Path(record)
        if self._record:
            _check_unused(self._record)
        self._space = _Space()
        wants = [needs(agent) for agent in agents]
        self.batch_deals = min(want.batch_deals for want in wants)
        count = cores() if threads is None else THREADS.count("The number of threads", threads)
        if any(want.holds_gil for want in wants) and not any(want.wants_threads for want in wants):
            count = 1  # No slower, and so even a bot that keeps state repeats under a seed.
        self.threads: Threads = Threads(count, lambda: CALLED_OFF.set(self.threads.called_off))

    def __enter__(self) -> Self:
        self._file = self._record and self.enter_context(_record_writer(self._record))
        self.enter_context(self.threads)
        return self

    def warm_up(self, players: int) -> None:
        """Compile, so that no timing includes it. Users' bots see no game that does not count."""
        deal = np.zeros(1, np.int64)
        self.orders(deal, players)
        for index, agent in enumerate(self.agents):
            if needs(agent).warm_up:
                alone = Deals(deal, np.full((1, players), index), rotated=False)
                self.play_out(self.deal(alone), alone.seats())

    def notes(self, sizes: Iterable[int]) -> tuple[str, ...]:
        """What a result must say of how its policies played at tables of these sizes."""
        return policy_notes(self.agents, sizes)

    def spans(self, start: int, stop: int) -> Iterator[Ints]:
        """The numbers from `start` up to `stop`, a batch at a time."""
        for first in range(start, stop, self.batch_deals):
            yield np.arange(first, min(first + self.batch_deals, stop))

    def orders(self, deals: Ints, players: int) -> Ints:
        """int64[D, players]: for each deal, a random order of its members round the table."""
        every = _every_order(players)
        return every.take(draws_below(self._order_key, deals, len(every)), axis=0)

    def play(self, batches: Iterable[Deals]) -> Iterator[Played]:
        """Play batches side by side, and yield them in order. Few are held at any time."""
        for played in self.threads.map(self._play, batches):
            if self._file:
                self._file.write(played.records)
            yield played

    def finished(self, batches: Iterable[Deals]) -> Iterator[tuple[Games, Ints, Ints]]:
        """Like `play`, but yield the whole games, with their `seats` and each agent's faults."""

        def play(batch: Deals) -> tuple[Games, Ints, Ints]:
            games, seats = self.deal(batch), batch.seats()
            return games, seats, self.play_out(games, seats)

        return self.threads.map(play, batches)

    def deal(self, batch: Deals, space: Games | None = None) -> Games:
        """A batch's games, before their first turn. They may take over the rows of `space`."""
        each, players = batch.games_a_deal, batch.lineups.shape[1]
        numbers = (batch.numbers[:, None] * MAX_PLAYERS + np.arange(each)).ravel()
        games = Games.empty(len(numbers)) if space is None else Games(space.state[: len(numbers)])
        deals = batch.numbers.repeat(each)
        games.deal(games.all_rows(), self._key, numbers, players, self.rules, deals)
        return games

    def play_out(self, games: Games, seats: Ints) -> Ints:
        """Play games to their end, unless play is called off. Returns each agent's faults."""
        seating = Seating(games, self.agents, seats)
        next(seating.turns(self.threads.called_off), None)  # No seat is the caller's.
        return seating.faults

    def _play(self, batch: Deals) -> Played:
        each, seats = batch.games_a_deal, batch.seats()
        winning_seats, places = np.empty(len(seats), np.int64), np.empty_like(seats)
        faults, records = np.zeros((len(self.agents), len(Fault)), np.int64), []
        step = _GAMES_AT_ONCE // each
        for first in range(0, len(batch.numbers), step):
            part, rows = slice(first, first + step), slice(first * each, (first + step) * each)
            some = Deals(batch.numbers[part], batch.lineups[part], batch.rotated)
            games = self.deal(some, self._space.games)
            faults += self.play_out(games, seats[rows])
            winning_seats[rows] = games.state["winner"]
            if self.rules.finish == "places":
                places[rows] = games.state["places"][:, : seats.shape[1]]
            if self._record:
                records.append(self._lines(games, seats[rows]))
        return Played(
            batch=batch,
            winning_seats=winning_seats.reshape(-1, each),
            winners=seats[np.arange(len(seats)), winning_seats].reshape(-1, each),
            places=_by_member(places, each) if self.rules.finish == "places" else None,
            faults=faults,
            records=b"".join(records),
        )

    def _lines(self, games: Games, seats: Ints) -> bytes:
        lines = []
        for row, table in enumerate(seats.tolist()):
            if self.threads.called_off.is_set():
                break
            lines.append(record_line(games.single(row), [self.agents[i].name for i in table]))
        return "".join(lines).encode()


def _by_member(by_seat: Ints, games_a_deal: int) -> Ints:
    """[games, seats] summed over each deal's games, as [deals, members]."""
    rotations = (by_seat[game::games_a_deal] for game in range(games_a_deal))
    sums: Ints = np.sum([np.roll(each, g, axis=1) for g, each in enumerate(rotations)], axis=0)
    return sums


@cache
def _every_order(players: int) -> Ints:
    return np.array(list(permutations(range(players))), np.int64)


def _check_unused(path: Path) -> None:
    check_output(path, f"Choose another file for {option('record')}.", kind="records")


@contextmanager
def _record_writer(path: Path) -> Iterator[BinaryIO]:
    """A new file that no other process records to. After Ctrl-C, it keeps what was written."""
    interrupt = None
    with ExitStack() as claim, atomic_writer(path, replace=False) as file:
        claim.enter_context(locked(path, "recording"))
        _check_unused(path)
        try:
            yield file
        except KeyboardInterrupt as error:
            if not file.tell():
                raise
            interrupt = error
    if interrupt:
        raise interrupt
