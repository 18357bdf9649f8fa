"""The 2014 challenge's format, played many times to show how much of a title is luck.

A week has as many rounds as there are entrants. Each round seats everyone at random and each
table plays one fresh deal. A win is a point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..agents.asking import Fault
from ..agents.loading import AgentLike
from ..rules.core import MIN_PLAYERS
from ..rules.variants import CONTEST, Rules, check_table
from ..support.chance import draws_below, stream
from ..support.compiled import Doubles, Ints
from ..support.errors import UserError
from ..support.intervals import rate_over_trials
from ..support.limits import CONTEST_REPEATS, CONTEST_WEEKS, GAMES
from ..support.progress import showing_progress
from ..support.tabular import Cells, Summary
from .entrants import enter, fault_kinds
from .room import Deals, Played, Room, mean_place
from .wording import Conditions, fault_list, percent_range, place_text


@dataclass(frozen=True)
class Entrant:
    """One entrant's results. Those over contests are None until one has been finished."""

    agent: str
    points: int
    """Its wins in the first contest."""
    by_week: tuple[int, ...]
    mean_points: float | None
    """Its wins in an average contest."""
    titles: float | None
    """The share of the contests that it won. Entrants level on points share a title."""
    low: float
    """With `high`, the 95% interval of `titles`."""
    high: float
    faults: int
    fault_kinds: dict[str, int]
    mean_place: float | None
    """Its average place at a table, where 1 is first. None unless places are played."""


@dataclass(frozen=True)
class ContestResult(Conditions):
    """What a `Contest` has played."""

    weeks: int
    repeats: int
    """The contests that were played to their end."""
    games: int
    tables: tuple[int, ...]
    standings: tuple[Entrant, ...]
    """By points in the first contest."""
    finished: bool
    """False if it was interrupted."""

    def summary(self) -> Summary:
        """The standings as text."""
        rows: list[Cells] = [
            {
                "Agent": row.agent,
                "Points": f"{row.points:,}",
                "Mean points": f"{row.mean_points:,.1f}" if self.repeats else None,
                "Titles": f"{row.titles:.1%}" if self.repeats else None,
                "95% interval": percent_range(row.low, row.high, 1) if self.repeats else None,
                "Mean place": place_text(row.mean_place),
                "Faults": fault_list(row.fault_kinds),
            }
            for row in self.standings
        ]
        rounds = self.weeks * len(self.standings)
        so_far = "" if self.repeats else f"{self.games // len(self.tables):,} of "
        notes = [
            f"Points are from one {self.weeks}-week contest: {so_far}{rounds:,} games each, "
            f"at tables of {'+'.join(map(str, self.tables))}."
        ]
        if self.repeats:
            contests = f"{self.repeats:,} such contest{'s' * (self.repeats > 1)}"
            notes.append(f"Mean points and titles are over {contests}.")
        if not self.finished:
            notes.append(f"Play was interrupted after {self.games:,} games.")
        return self._table(rows, *notes)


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
        rules: Rules = CONTEST,
    ) -> None:
        self._weeks = CONTEST_WEEKS.count("The number of weeks", weeks)
        if len(agents) < MIN_PLAYERS:
            raise UserError(f"A contest needs {MIN_PLAYERS} entrants or more, not {len(agents)}.")
        self._sizes = contest_tables(len(agents))
        check_table(rules, max(self._sizes))
        self._room = Room(enter(agents), seed, "contest", rules, threads=threads)
        self._key = stream(seed, "contest seats")
        games_each = self._weeks * len(agents) * len(self._sizes)
        if repeats is None:
            repeats = min(max(500 * self._room.batch_deals // games_each, 10), 1000)
        self.games = games_each * CONTEST_REPEATS.count("The number of repeats", repeats)
        GAMES.check(self.games)
        self._score = _Score.at_start(len(agents), self._weeks)

    def run(self) -> ContestResult:
        """Play every contest."""
        with self._room, showing_progress(self.games) as advance:
            tables: list[Played] = []
            for played in self._room.play(self._batches()):
                tables.append(played)
                if len(tables) == len(self._sizes):
                    self._score, tables = self._score.after(tables), []
                advance(played.games)
        return self.result()

    def result(self) -> ContestResult:
        """The results of the whole rounds that have been played, as after an interruption."""
        score = self._score
        games = score.rounds * len(self._sizes)
        order = np.argsort(-score.by_week.sum(axis=0), kind="stable").tolist()
        return ContestResult(
            weeks=self._weeks,
            repeats=score.contests,
            games=games,
            tables=self._sizes,
            standings=tuple(score.entrant(i, self._room.agents[i].name) for i in order),
            rules=self._room.rules,
            finished=games == self.games,
            notes=self._room.notes(self._sizes),
        )

    def _batches(self) -> Iterator[Deals]:
        """For each span of rounds, a batch for each table."""
        entrants, starts = len(self._room.agents), np.cumsum((0, *self._sizes))
        for rounds in self._room.spans(0, self.games // len(self._sizes)):
            tickets = (rounds[:, None] * entrants + np.arange(entrants)).ravel()
            lots = draws_below(self._key, tickets, 1 << 31).reshape(-1, entrants)
            seated: Ints = lots.argsort(axis=1, kind="stable")
            for table, size in enumerate(self._sizes):
                lineups = seated[:, starts[table] : starts[table] + size]
                yield Deals(rounds * len(self._sizes) + table, lineups, rotated=False)


@dataclass(frozen=True)
class _Score:
    """Totals by entrant after some rounds. It is replaced whole, so Ctrl-C never tears it."""

    rounds: int
    by_week: Ints
    """[weeks, entrants]: points in the first contest."""
    current: Ints
    """Points in the contest that is under way."""
    points: Ints
    """Points in finished contests."""
    titles: Doubles
    places: Ints
    faults: Ints

    @classmethod
    def at_start(cls, entrants: int, weeks: int) -> "_Score":
        nothing = np.zeros(entrants, np.int64)
        return cls(
            rounds=0,
            by_week=np.zeros((weeks, entrants), np.int64),
            current=nothing,
            points=nothing,
            titles=np.zeros(entrants),
            places=nothing,
            faults=np.zeros((entrants, len(Fault)), np.int64),
        )

    @property
    def contests(self) -> int:
        """How many are finished."""
        return self.rounds // self.by_week.size

    def after(self, tables: Sequence[Played]) -> "_Score":
        """The score after the next rounds, given what each table played in them."""
        weeks, entrants = self.by_week.shape
        winners = np.stack([table.winners[:, 0] for table in tables])
        rounds = self.rounds + winners.shape[1]
        contest, week = np.divmod(np.arange(self.rounds, rounds) // entrants, weeks)
        by_week = self.by_week.copy()
        np.add.at(by_week, (week[contest == 0], winners[:, contest == 0]), 1)
        # A row for each contest that these rounds finish, and one for the next.
        points = np.zeros((rounds // by_week.size - self.contests + 1, entrants), np.int64)
        points[0] = self.current
        np.add.at(points, (contest - self.contests, winners), 1)
        leads = points[:-1] == points[:-1].max(axis=1, keepdims=True)
        return _Score(
            rounds=rounds,
            by_week=by_week,
            current=points[-1],
            points=self.points + points[:-1].sum(axis=0),
            titles=np.vstack([self.titles, leads / leads.sum(axis=1, keepdims=True)]).sum(axis=0),
            places=self.places + sum(table.places_by_agent for table in tables),
            faults=self.faults + sum(table.faults for table in tables),
        )

    def entrant(self, index: int, name: str) -> Entrant:
        contests = self.contests
        titles = (
            rate_over_trials(self.titles.item(index) / contests, contests) if contests else None
        )
        return Entrant(
            agent=name,
            points=int(self.by_week[:, index].sum()),
            by_week=tuple(self.by_week[:, index].tolist()),
            mean_points=int(self.points[index]) / contests if contests else None,
            titles=titles.win_rate if titles else None,
            low=titles.low if titles else 0.0,
            high=titles.high if titles else 1.0,
            faults=int(self.faults[index].sum()),
            fault_kinds=fault_kinds(self.faults[index]),
            mean_place=mean_place(self.places[index], self.rounds),
        )
