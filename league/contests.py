"""The 2014 challenge's format, played many times to show how much of a title is luck.

A week has as many rounds as there are entrants. Each round seats everyone at random and each
table plays one fresh deal. A win is a point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..agents.agent import Fault
from ..agents.loading import AgentLike
from ..rules.core import MIN_PLAYERS
from ..support.chance import draws_below, stream
from ..support.compiled import Ints
from ..support.errors import UserError
from .entrants import enter, fault_kinds
from .tables import Batch, Progress, Tables, check_count


@dataclass(frozen=True)
class Entrant:
    """One entrant's results."""

    agent: str
    points: int
    """Its wins in the first contest."""
    by_week: tuple[int, ...]
    mean_points: float
    """Its wins in an average contest."""
    titles: float
    """The share of the contests that it won. Entrants level on points share a title."""
    low: float
    """With `high`, the 95% interval of `titles`."""
    high: float
    faults: int
    fault_kinds: dict[str, int]


@dataclass(frozen=True)
class ContestResult:
    """The result of `Contest.run`."""

    weeks: int
    repeats: int
    games: int
    tables: tuple[int, ...]
    standings: tuple[Entrant, ...]
    """By points in the first contest."""


def contest_tables(entrants: int) -> tuple[int, ...]:
    """As many tables of four as the number allows, and the rest of three. Five fit neither."""
    threes = -entrants % 4
    return (5,) if entrants == 5 else (4,) * ((entrants - 3 * threes) // 4) + (3,) * threes


class Contest:
    """A contest of some weeks, to be played `repeats` times; by default, fewer for slow agents."""

    def __init__(
        self,
        agents: Sequence[AgentLike],
        weeks: int,
        repeats: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self._agents = enter(agents)
        if len(agents) < MIN_PLAYERS:
            raise UserError(f"A contest needs {MIN_PLAYERS} entrants or more, not {len(agents)}.")
        self._weeks = check_count("weeks", weeks)
        self._sizes = contest_tables(len(agents))
        self._tables = Tables(self._agents, seed, "contest", threads)
        self._key = stream(seed, "contest seats")
        each = weeks * len(agents) * len(self._sizes)
        affordable = min(max(500 * self._tables.batch_deals // each, 10), 1000)
        self._repeats = affordable if repeats is None else check_count("repeats", repeats)
        self.games = each * self._repeats

    def run(self, progress: Progress | None = None) -> ContestResult:
        """Play every contest."""
        entrants = len(self._agents)
        points = np.zeros((self._repeats, entrants), np.int64)
        by_week = np.zeros((self._weeks, entrants), np.int64)
        faults = np.zeros((entrants, len(Fault)), np.int64)
        with self._tables:
            for played in self._tables.play(self._batches()):
                weeks_before = played.batch.deals // (entrants * len(self._sizes))
                (contest, week), winner = np.divmod(weeks_before, self._weeks), played.winners[:, 0]
                np.add.at(points, (contest, winner), 1)
                np.add.at(by_week, (week, winner), contest == 0)
                faults += played.faults
                if progress:
                    progress(len(winner))
        leads = points == points.max(axis=1, keepdims=True)
        titles = (leads / leads.sum(axis=1, keepdims=True)).mean(axis=0)
        standings = tuple(
            Entrant(
                self._agents[i].name,
                int(points[0, i]),
                tuple(by_week[:, i].tolist()),
                float(points[:, i].mean()),
                float(titles[i]),
                *_wilson(titles[i], self._repeats),
                int(faults[i].sum()),
                fault_kinds(faults[i]),
            )
            for i in np.argsort(-points[0], kind="stable")
        )
        return ContestResult(self._weeks, self._repeats, self.games, self._sizes, standings)

    def _batches(self) -> Iterator[Batch]:
        entrants, starts = len(self._agents), np.cumsum((0, *self._sizes))
        for rounds in self._tables.spans(0, self.games // len(self._sizes)):
            tickets = (rounds[:, None] * entrants + np.arange(entrants)).ravel()
            lots = draws_below(self._key, tickets, 1 << 31).reshape(-1, entrants)
            seated: Ints = lots.argsort(axis=1, kind="stable")
            for table, size in enumerate(self._sizes):
                lineups = seated[:, starts[table] : starts[table] + size]
                yield Batch(rounds * len(self._sizes) + table, lineups, rotated=False)


def _wilson(share: float, trials: int) -> tuple[float, float]:
    pull = 1.96**2 / trials
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))
