"""Playing deals: each once for every seat, with the line-up rotated, on a pool of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..agents.agent import Agent
from ..agents.hosting.processes import CALLED_OFF
from ..agents.seating import Seating
from ..rules.core import MAX_PLAYERS
from ..rules.game_batch import Games
from ..rules.options import OPENINGS
from ..rules.records import record_line
from ..support.chance import draws_below, stream
from ..support.compiled import Ints
from ..support.errors import UserError, check_choice
from ..support.files import atomic_writer

# Deals to a batch, by the class of its slowest agent. Large batches hide Python's overhead, and
# small ones keep threads and progress moving. Names spare us importing torch to tell a policy.
_BATCH_DEALS = {"Heuristic": 4096, "Policy": 1024, "Search": 4, "ProgramBot": 1}
_OTHER_BATCH_DEALS = 128


@dataclass(frozen=True)
class Batch:
    """Deals to play at one table size."""

    deals: Ints
    """int64[D]: each deal's number."""
    lineups: Ints
    """int64[D, seats]: its agents, in seat order for the first game."""
    rotated: bool = True
    """Whether a deal is played once for each seat, or just once."""


@dataclass(frozen=True)
class Played:
    """How a batch went. In game g of a deal, place p of the line-up has seat p - g."""

    batch: Batch
    winning_seats: Ints
    """int64[D, games]"""
    winners: Ints
    """int64[D, games]: the winning agents."""
    faults: Ints
    """int64[agents, kinds]"""
    records: bytes


class Tables:
    """Agents at tables, as a context manager. Results follow from the seed and the deal numbers."""

    def __init__(
        self,
        agents: Sequence[Agent],
        seed: int,
        purpose: str,
        threads: int | None = None,
        opening: str = "7D",
        record: str | os.PathLike[str] | None = None,
    ) -> None:
        check_choice("opening", opening, OPENINGS)
        self.agents = agents
        self._key = stream(seed, purpose)
        self._order_key = stream(seed, f"{purpose} neighbours")
        self._opening = opening
        self._record = None if record is None else Path(record)
        if self._record and os.path.lexists(self._record):
            raise UserError(f"{record} already exists. Choose another file for --record.")
        kinds = {type(agent).__name__ for agent in agents}
        self.batch_deals = min(_BATCH_DEALS.get(kind, _OTHER_BATCH_DEALS) for kind in kinds)
        self._threads = cores() if threads is None else check_count("threads", threads)
        if "PythonBot" in kinds and not kinds & {"Search", "ProgramBot"}:
            # They hold the GIL anyway, and so even one that keeps state repeats under a seed.
            self._threads = 1
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._file = self._record and stack.enter_context(atomic_writer(self._record))
            self._pool = ThreadPoolExecutor(
                self._threads, initializer=CALLED_OFF.set, initargs=(self._stopped,)
            )
            stack.callback(self._pool.shutdown, cancel_futures=True)
            stack.callback(self._stopped.set)
            self._warm_up()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        # After Ctrl-C, the record keeps the games that were finished.
        interrupted = error[0] is KeyboardInterrupt and self._file and self._file.tell()
        self._stack.__exit__(*((None, None, None) if interrupted else error))

    def spans(self, start: int, stop: int) -> Iterator[Ints]:
        """The numbers from `start` up to `stop`, a batch at a time."""
        for first in range(start, stop, self.batch_deals):
            yield np.arange(first, min(first + self.batch_deals, stop))

    def orders(self, deals: Ints, players: int) -> Ints:
        """int64[D, players]: for each deal, a random order of the places round the table."""
        every = _every_order(players)
        return every.take(draws_below(self._order_key, deals, len(every)), axis=0)

    def play(self, batches: Iterable[Batch]) -> Iterator[Played]:
        """Play batches side by side, and yield them in order. Few are held at any time."""
        pending: deque[Future[Played]] = deque()
        for batch in batches:
            pending.append(self._pool.submit(self._play, batch))
            if len(pending) > 2 * self._threads:
                yield self._recorded(pending.popleft().result())
        while pending:
            yield self._recorded(pending.popleft().result())

    def _recorded(self, played: Played) -> Played:
        if self._file:
            self._file.write(played.records)
        return played

    def _play(self, batch: Batch) -> Played:
        players = batch.lineups.shape[1]
        each = players if batch.rotated else 1
        rotations = np.arange(each)
        seats = batch.lineups.take((rotations[:, None] + np.arange(players)) % players, axis=1)
        seats = seats.reshape(-1, players)
        numbers = (batch.deals[:, None] * MAX_PLAYERS + rotations).ravel()
        games = Games.dealt(self._key, numbers, players, self._opening, batch.deals.repeat(each))
        seating = Seating(games, self.agents, seats)
        rows = games.all_rows()
        while len(rows) and not self._stopped.is_set():
            _, rows = seating.step(rows)
        winning_seats = games.state["winner"].reshape(-1, each).copy()
        winners = seats[games.all_rows(), winning_seats.ravel()].reshape(-1, each)
        records = self._lines(games, seats) if self._record else b""
        return Played(batch, winning_seats, winners, seating.faults, records)

    def _lines(self, games: Games, seats: Ints) -> bytes:
        lines = []
        for row, table in enumerate(seats):
            if self._stopped.is_set():
                break
            game = games.single(row)
            lines.append(record_line(game, [self.agents[index].name for index in table]))
        return "".join(lines).encode()

    def _warm_up(self) -> None:
        """Compile, so that no timing includes it. Users' bots see no game that does not count."""
        deal = np.zeros(1, np.int64)
        self.orders(deal, MAX_PLAYERS)
        for index, agent in enumerate(self.agents):
            if type(agent).__name__ in ("Heuristic", "Policy", "Search"):
                self._play(Batch(deal, np.full((1, MAX_PLAYERS), index)))


Progress = Callable[[int], None]
"""Called with the number of games that have just been played."""


def check_count(what: str, value: object) -> int:
    """Refuse anything but a whole number from 1 up."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise UserError(f"The number of {what} must be a whole number from 1 up, not {value!r}.")
    return int(value)


@cache
def _every_order(players: int) -> Ints:
    return np.array(list(permutations(range(players))), np.int64)


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
