"""A league's result, and what can be said of it."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ...support.intervals import Rate
from ...support.tabular import Cells, Summary, Tabular
from ..wording import Conditions, fault_list, flat_row, place_text


@dataclass(frozen=True)
class Standing:
    """One agent's line in the standings."""

    agent: str
    """The agent's name."""
    rating: float
    """Its strength over all table sizes, on Elo's scale. The agents average 0."""
    low: float
    """With `high`, the 95% interval of the rating."""
    high: float
    """The upper end of that interval."""
    win_rate: float
    """Wins for each seat that it held."""
    tied_with: tuple[str, ...]
    """The agents from which it cannot be told apart."""
    faults: int
    """Turns on which it failed, so that a random card was laid for it."""
    fault_kinds: dict[str, int]
    """Those of illegal, missing, crash, stall and flood that occurred, and how often."""
    mean_place: float | None = None
    """Its average place, where 1 is first. None unless the rules play on for places."""


@dataclass(frozen=True)
class AtSize:
    """One agent's results at one table size."""

    agent: str
    """The agent's name."""
    rating: float
    """Its rating from the games at this table size alone."""
    low: float
    """With `high`, the 95% interval of the rating."""
    high: float
    """The upper end of that interval."""
    win_rate: float
    """Wins for each seat that it held."""
    by_seat: tuple[float, ...]
    """Its win rate in each seat. Seat 0 is dealt the first card."""
    among: dict[str, Rate]
    """Its win rate alone among copies of each other agent."""
    mean_place: float | None = None
    """Its average place, where 1 is first. None unless the rules play on for places."""


@dataclass(frozen=True)
class TableSize:
    """The results at one table size, in the order of the standings."""

    players: int
    """The table size."""
    games: int
    """How many of the rated games were at this size."""
    agents: tuple[AtSize, ...]
    """Each agent's results in those games."""


@dataclass(frozen=True)
class Retrial:
    """The leader's win rate alone among copies of each other agent, taken together."""

    players: int
    """The table size."""
    games: int
    """How many games were played on fresh deals."""
    in_league: Rate
    """On the deals that made it the leader, where luck flatters it."""
    fresh: Rate
    """On fresh deals, which the ratings do not use."""


@dataclass(frozen=True)
class LeagueResult(Conditions, Tabular):
    """The result of `league`."""

    games: int
    """The games behind the ratings, including those of earlier runs."""
    new_games: int
    """The games that this run played, including those of a retrial."""
    seconds: float
    """The time that this run spent playing and rating, without imports and compilation."""
    seed: int
    """The seed that chose the deals."""
    standings: tuple[Standing, ...]
    """Best first."""
    by_size: tuple[TableSize, ...]
    """The results at each table size, smallest first."""
    retrials: tuple[Retrial, ...]
    """One for each table size if luck may have picked the leader of three or more; else none."""

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {"rank": rank, **flat_row(standing), "tied_with": "; ".join(standing.tied_with)}
            for rank, standing in enumerate(self.standings, start=1)
        ]

    def summary(self) -> Summary:
        rows: list[Cells] = [
            {
                "": str(rank),
                "Agent": standing.agent,
                "Rating": f"{standing.rating:+.1f}",
                "95% interval": f"{standing.low:+.1f} to {standing.high:+.1f}",
                "Win rate": f"{standing.win_rate:.2%}",
                "Mean place": place_text(standing.mean_place),
                "Tied with": tied_ranks(self, standing) or "none",
                "Faults": fault_list(standing.fault_kinds),
            }
            for rank, standing in enumerate(self.standings, start=1)
        ]
        rated = f"{self.games:,} games are rated, and win rates are per seat."
        played = f"This run played {self.new_games:,} in {self.seconds:.2f} s."
        return self._table(rows, *verdict(self), f"{rated} {played}")


def tied_ranks(result: LeagueResult, standing: Standing) -> str:
    """The ranks of the agents that one cannot be told from, as in "1, 3-6"."""
    tied = set(standing.tied_with)
    ranks = [n for n, other in enumerate(result.standings, start=1) if other.agent in tied]
    runs = ([n for _, n in run] for _, run in groupby(enumerate(ranks), lambda x: x[1] - x[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def verdict(result: LeagueResult) -> list[str]:
    """What can be said of the lead, in sentences."""
    leader = result.standings[0]
    if not (tied := leader.tied_with):
        return [f"{leader.agent} leads, by more than luck explains."]
    others = " or ".join(tied) if len(tied) < 3 else f"{len(tied)} others"
    sentences = [f"{leader.agent} comes first, but cannot be told apart from {others}."]
    if result.retrials:
        sentences.append(
            "Whoever comes first has probably been lucky, so it played again on fresh deals, "
            "alone among copies of each rival."
        )
    return sentences + [
        f"At tables of {trial.players} it had won {trial.in_league.win_rate:.2%} of such games, "
        f"and won {trial.fresh.win_rate:.2%} ({trial.fresh.low:.2%} to {trial.fresh.high:.2%}) "
        f"of {trial.games:,} fresh games."
        for trial in result.retrials
    ]
