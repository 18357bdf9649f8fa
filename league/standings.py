"""From a league's deals to its result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..rules.core import MAX_PLAYERS
from ..support.compiled import Ints, Rows, kernel
from .entrants import fault_kinds
from .intervals import Rate, rate_over_deals
from .ratings import EMPTY, Members, Ratings, rate_deals
from .schedule import MIXED, fixtures


@dataclass(frozen=True)
class Standing:
    """One agent's line in the standings."""

    agent: str
    rating: float
    low: float
    """With `high`, the 95% interval of the rating."""
    high: float
    win_rate: float
    """Wins for each seat that it held."""
    tied_with: tuple[str, ...]
    """The agents from which it cannot be told apart."""
    faults: int
    fault_kinds: dict[str, int]


@dataclass(frozen=True)
class AtSize:
    """One agent's results at one table size."""

    agent: str
    rating: float
    low: float
    high: float
    win_rate: float
    by_seat: tuple[float, ...]
    """Its win rate in each seat. Seat 0 is dealt the first card."""
    among: dict[str, Rate]
    """Its win rate alone among copies of each other agent."""


@dataclass(frozen=True)
class TableSize:
    """The results at one table size, in the order of the standings."""

    players: int
    games: int
    agents: tuple[AtSize, ...]


@dataclass(frozen=True)
class Retrial:
    """The leader's win rate alone among copies of each other agent, taken together."""

    players: int
    games: int
    in_league: Rate
    """On the deals that made it the leader, where luck flatters it."""
    fresh: Rate


@dataclass(frozen=True)
class LeagueResult:
    """The result of `league`."""

    games: int
    """The games behind the ratings, including those of earlier runs."""
    new_games: int
    seconds: float
    """The time that this run spent playing and rating, without imports and compilation."""
    seed: int
    opening: str
    standings: tuple[Standing, ...]
    """Best first."""
    by_size: tuple[TableSize, ...]
    retrials: tuple[Retrial, ...]
    """One for each table size if luck may have picked the leader of three or more; else none."""


class Tally:
    """Counts over `DEAL` records, by the agents' places in `field`. Others' tables are left out."""

    def __init__(self, deals: Rows, field: Ints) -> None:
        place = np.full(max(field.max(), deals["members"].max(initial=0)) + 1, EMPTY, np.int64)
        place[field] = np.arange(len(field))
        kind, self._sizes, host, rival = fixtures(deals["number"])
        lone = np.stack([np.where(kind == MIXED, EMPTY, place[host]), place[rival]], axis=1)
        shape = (MAX_PLAYERS + 1, len(field))
        self.held = np.zeros(shape, np.int64)
        """[players, agent]: the games in which it held any one seat."""
        self.won = np.zeros((*shape, MAX_PLAYERS), np.int64)
        """[players, agent, seat]"""
        self.alone = np.zeros((*shape, len(field), MAX_PLAYERS + 1), np.int64)
        """[players, agent, among, wins]: in how many deals it won so many games."""
        self._members, self._winners, self._sizes = _count(
            deals, self._sizes, lone, place, self.held, self.won, self.alone
        )

    def games(self, players: int) -> int:
        """The games at tables of one size."""
        return int(self.won[players].sum())

    def ratings(self, seed: int, players: int | None = None) -> Ratings:
        """The ratings from tables of one size, or from all."""
        rows = slice(None) if players is None else self._sizes == players
        rng = np.random.default_rng(seed)
        return rate_deals(self._members[rows], self._winners[rows], self.held.shape[1], rng)

    def alone_rate(self, players: int, agent: int, among: int | None = None) -> Rate:
        """An agent's win rate alone among copies of one other, or of each other."""
        counts = self.alone[players, agent, :, : players + 1]
        return rate_over_deals(counts.sum(axis=0) if among is None else counts[among])


def summarise(
    tally: Tally, names: Sequence[str], faults: Ints, sizes: Sequence[int], seed: int
) -> tuple[tuple[Standing, ...], tuple[TableSize, ...]]:
    """The standings, and the results at each table size."""
    overall = tally.ratings(seed)
    order = np.argsort(-overall.rating, kind="stable").tolist()
    seats_held = np.arange(MAX_PLAYERS + 1) @ tally.held
    standings = tuple(
        Standing(
            names[agent],
            *_rating(overall, agent),
            win_rate=float(tally.won[:, agent].sum() / seats_held[agent]),
            tied_with=tuple(names[o] for o in order if o != agent and overall.tied[agent, o]),
            faults=int(faults[agent].sum()),
            fault_kinds=fault_kinds(faults[agent]),
        )
        for agent in order
    )
    by_size = []
    for players in sizes:
        ratings = overall if len(sizes) == 1 else tally.ratings(seed, players)
        by_seat = tally.won[players, :, :players] / tally.held[players, :, None]
        agents = tuple(
            AtSize(
                names[agent],
                *_rating(ratings, agent),
                win_rate=float(by_seat[agent].mean()),
                by_seat=tuple(by_seat[agent].tolist()),
                among={names[o]: tally.alone_rate(players, agent, o) for o in order if o != agent},
            )
            for agent in order
        )
        by_size.append(TableSize(players, tally.games(players), agents))
    return standings, tuple(by_size)


def _rating(ratings: Ratings, agent: int) -> tuple[float, float, float]:
    return float(ratings.rating[agent]), float(ratings.low[agent]), float(ratings.high[agent])


@kernel
def _count(
    deals: Rows, sizes: Ints, lone: Ints, place: Ints, held: Ints, won: Ints, alone: Ints
) -> tuple[Members, Members, Ints]:
    """Fill the counts, and return the members, winners and size of each table that counts."""
    members = np.full((len(deals), MAX_PLAYERS), EMPTY, np.int16)
    winners = members.copy()
    counted = np.zeros(len(deals), np.bool_)
    for i in range(len(deals)):
        deal, players, hosts_wins = deals[i], sizes[i], 0
        counted[i] = True
        for seat in range(players):
            members[i, seat] = place[deal.members[seat]]
            counted[i] &= members[i, seat] != EMPTY
        if not counted[i]:
            continue
        for game in range(players):
            winner = winners[i, game] = members[i, (deal.seats[game] + game) % players]
            won[players, winner, deal.seats[game]] += 1
            held[players, members[i, game]] += 1
            hosts_wins += winner == lone[i, 0]
        if lone[i, 0] != EMPTY:
            alone[players, lone[i, 0], lone[i, 1], hosts_wins] += 1
    if counted.all():
        return members, winners, sizes
    return members[counted], winners[counted], sizes[counted]
