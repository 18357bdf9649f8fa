"""A match: one line-up, on deals that are each replayed with it rotated through every seat."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..agents.asking import Fault
from ..agents.loading import AgentLike
from ..rules.variants import Rules, RulesLike, check_table
from ..support.compiled import Ints
from ..support.intervals import rate_over_deals
from ..support.limits import GAMES
from ..support.progress import Advance, showing_progress
from ..support.tabular import Cells, Summary, Tabular
from .entrants import enter_table, fault_kinds
from .room import Deals, Played, Room, mean_place
from .wording import Conditions, fault_list, flat_row, percent_range, place_text


@dataclass(frozen=True)
class PlayerResult:
    """How one agent did. Rates are fractions, for each seat that it held."""

    agent: str
    """The agent's name."""
    win_rate: float
    """Wins for each seat that it held."""
    low: float
    """With `high`, the 95% interval of the win rate."""
    high: float
    """The upper end of that interval."""
    faults: int
    """Turns on which it failed, so that a random card was laid for it."""
    fault_kinds: dict[str, int]
    """Those of illegal, missing, crash, stall and flood that occurred, and how often."""
    seats: int
    """How many seats it held: 1 in a match's `players`, and all its copies' in `pooled`."""
    mean_place: float | None = None
    """Its average place, where 1 is first. None unless the rules play on for places."""


@dataclass(frozen=True)
class MatchResult(Conditions, Tabular):
    """The result of `match`. Its table takes an agent's copies together."""

    games: int
    """How many games were played: those asked for, rounded up to whole deals."""
    seconds: float
    """The time spent playing, without imports and compilation."""
    players: tuple[PlayerResult, ...]
    """One for each agent given, in that order."""
    pooled: tuple[PlayerResult, ...]
    """The same, with the copies of an agent taken together."""

    def to_rows(self) -> list[dict[str, Any]]:
        return [flat_row(player) for player in self.pooled]

    def summary(self) -> Summary:
        rows: list[Cells] = [
            {
                "Agent": player.agent,
                "Seats": str(player.seats),
                "Win rate": f"{player.win_rate:.2%}",
                "95% interval": percent_range(player.low, player.high),
                "Mean place": place_text(player.mean_place),
                "Faults": fault_list(player.fault_kinds),
            }
            for player in self.pooled
        ]
        played = f"{self.games:,} games in {self.seconds:.2f} s."
        par = f"Win rates are per seat. Par is {1 / len(self.players):.2%}."
        return self._table(rows, f"{played} {par}")


def match(
    agents: Sequence[AgentLike],
    games: int,
    *,
    seed: int = 0,
    threads: int | None = None,
    rules: RulesLike = "contest",
    record: str | os.PathLike[str] | None = None,
    progress: Advance | None = None,
    **rule_options: Any,
) -> MatchResult:
    """Play `games` games, rounded up to whole deals, at a table of 3 to 7 agents.

    `rules` is a preset or a `Rules`, which options such as `passes` or `ranks` change. `seed`
    chooses the deals. `threads` is every core by default, and never changes the result. `record`
    is a new file for the games. `progress` is called with the number of games played since its last
    call; without it, a notebook or an interactive session shows a bar.
    """
    rules = Rules.of(rules, **rule_options)
    games = GAMES.count("The number of games", games)
    entered = enter_table(agents)
    check_table(rules, players := len(entered))
    deals = -(-games // players)
    score = _Score([agent.name for agent in entered])
    with (
        Room(entered, seed, "match", rules, threads=threads, record=record) as room,
        showing_progress(deals * players, instead=progress) as advance,
    ):
        room.warm_up(players)
        started = time.perf_counter()
        batches = (Deals(span, room.orders(span, players)) for span in room.spans(0, deals))
        for played in room.play(batches):
            score.add(played)
            advance(played.games)
        seconds = time.perf_counter() - started
    results = score.results()
    return MatchResult(
        games=deals * players,
        seconds=seconds,
        players=results[:players],
        pooled=results[players:],
        rules=rules,
        notes=room.notes([players]),
    )


class _Score:
    """Counts by side. A side is each agent given, and then each set of an agent's copies."""

    def __init__(self, names: Sequence[str]) -> None:
        players = len(names)
        copies = [[name == other for other in names] for name in dict.fromkeys(names)]
        self._names = [*names, *dict.fromkeys(names)]
        self._sides: Ints = np.concatenate([np.eye(players, dtype=np.int64), copies])
        self._deals_by_wins = np.zeros((len(self._sides), players + 1), np.int64)
        self._places = np.zeros(players, np.int64)
        self._faults = np.zeros((players, len(Fault)), np.int64)

    def add(self, played: Played) -> None:
        winners_by_game = np.ascontiguousarray(played.winners.T)
        for side, counts in zip(self._sides, self._deals_by_wins, strict=True):
            counts += np.bincount(side.take(winners_by_game).sum(axis=0), minlength=len(counts))
        self._places += played.places_by_agent
        self._faults += played.faults

    def results(self) -> tuple[PlayerResult, ...]:
        return tuple(map(self._result, self._names, self._sides, self._deals_by_wins))

    def _result(self, name: str, side: Ints, deals_by_wins: Ints) -> PlayerResult:
        seats, games = int(side.sum()), int(deals_by_wins.sum()) * len(side)
        rate, kinds = rate_over_deals(deals_by_wins, seats), fault_kinds(side @ self._faults)
        return PlayerResult(
            agent=name,
            win_rate=rate.win_rate,
            low=rate.low,
            high=rate.high,
            faults=sum(kinds.values()),
            fault_kinds=kinds,
            seats=seats,
            mean_place=mean_place(side @ self._places, seats * games),
        )
