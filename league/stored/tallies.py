"""From a league's scoresheets to its standings."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...support.compiled import Ints, Rows
from ...support.intervals import Rate, rate_over_deals
from ..entrants import fault_kinds
from ..room import mean_place
from .ratings import Ratings, rate_deals
from .schedule import MIXED, Fixtures
from .scoresheets import Scoresheet
from .standings import AtSize, Standing, TableSize


class Tally:
    """Counts over the scoresheets of one table size. Agents are indices into the field."""

    def __init__(self, sheets: Sequence[Scoresheet]) -> None:
        self.sheets = sheets
        self.players, agents = sheets[0].fixtures.players, len(sheets[0].fixtures.field)
        self.held = np.zeros(agents, np.int64)
        """[agent]: the games in which it held any one seat."""
        self.places = np.zeros(agents, np.int64)
        """[agent]: the sum of its places."""
        self.won = np.zeros((agents, self.players), np.int64)
        """[agent, seat]"""
        self._alone = np.zeros((agents, agents, self.players + 1), np.int64)
        """[agent, among, wins]: in how many deals it won so many games."""
        for sheet in sheets:
            for indices, lines in sheet.rated():
                self._add(indices, lines, sheet.fixtures)

    @property
    def games(self) -> int:
        """The games counted."""
        return int(self.won.sum())

    def alone_rate(self, agent: int, among: int | None = None) -> Rate:
        """An agent's win rate alone among copies of one other, or of each other."""
        counts = self._alone[agent]
        return rate_over_deals(counts.sum(axis=0) if among is None else counts[among])

    def _add(self, indices: Ints, lines: Rows, fixtures: Fixtures) -> None:
        # Transposed, since NumPy is slow along rows of only a few numbers.
        members, winners = (
            np.array(lines[n].T, np.int64, order="C") for n in ("members", "winners")
        )
        _count(self.held, members)
        _count(self.won, winners * self.players + lines["seats"].T)
        if lines["places"][:1].any():
            np.add.at(self.places, members.ravel(), lines["places"].T.astype(np.int64).ravel())
        if fixtures.kind != MIXED:
            host, rival = fixtures.pairs(indices).T
            wins = (winners == host).sum(axis=0)
            _count(self._alone, np.ravel_multi_index((host, rival, wins), self._alone.shape))


def summarise(
    tallies: Sequence[Tally], names: Sequence[str], faults: Ints, seed: int
) -> tuple[tuple[Standing, ...], tuple[TableSize, ...]]:
    """The standings, and the results at each table size."""
    overall = _ratings(tallies, seed)
    order = np.argsort(-overall.rating, kind="stable").tolist()
    seats = np.sum([tally.held * tally.players for tally in tallies], axis=0)
    wins = np.sum([tally.won.sum(axis=1) for tally in tallies], axis=0)
    places = np.sum([tally.places for tally in tallies], axis=0)
    standings = tuple(
        Standing(
            agent=names[agent],
            rating=float(overall.rating[agent]),
            low=float(overall.low[agent]),
            high=float(overall.high[agent]),
            win_rate=float(wins[agent] / seats[agent]),
            tied_with=tuple(names[o] for o in order if o != agent and overall.tied[agent, o]),
            faults=int(faults[agent].sum()),
            fault_kinds=fault_kinds(faults[agent]),
            mean_place=mean_place(places[agent], seats[agent]),
        )
        for agent in order
    )
    by_size = tuple(
        _table_size(tally, _ratings([tally], seed) if tallies[1:] else overall, names, order)
        for tally in tallies
    )
    return standings, by_size


def _table_size(
    tally: Tally, ratings: Ratings, names: Sequence[str], order: Sequence[int]
) -> TableSize:
    by_seat = tally.won / tally.held[:, None]
    agents = tuple(
        AtSize(
            agent=names[agent],
            rating=float(ratings.rating[agent]),
            low=float(ratings.low[agent]),
            high=float(ratings.high[agent]),
            win_rate=float(by_seat[agent].mean()),
            by_seat=tuple(by_seat[agent].tolist()),
            among={names[o]: tally.alone_rate(agent, o) for o in order if o != agent},
            mean_place=mean_place(tally.places[agent], tally.held[agent] * tally.players),
        )
        for agent in order
    )
    return TableSize(players=tally.players, games=tally.games, agents=agents)


def _ratings(tallies: Sequence[Tally], seed: int) -> Ratings:
    sheets = [sheet for tally in tallies for sheet in tally.sheets]
    # By kind and then by table size, so that deals come in the order of their numbers.
    sheets.sort(key=lambda sheet: sheet.fixtures.kind)

    def read() -> Iterator[Rows]:
        return (lines for sheet in sheets for _, lines in sheet.rated())

    return rate_deals(read, len(tallies[0].held), np.random.default_rng(seed))


def _count(counts: Ints, cells: Ints) -> None:
    """Add one to each of these cells of `counts`, which are numbered as if it were flat."""
    np.add.at(counts.reshape(-1), cells.ravel(), 1)
