"""A match: one line-up, on deals that are each replayed with it rotated through every seat."""

import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from ..agents.agent import Fault
from ..agents.loading import AgentLike
from ..rules.core import MAX_PLAYERS, MIN_PLAYERS
from ..support.compiled import Ints, kernel
from ..support.errors import UserError
from .entrants import enter, fault_kinds
from .intervals import rate_over_deals
from .tables import Batch, Progress, Tables, check_count


@dataclass(frozen=True)
class PlayerResult:
    """How one agent did. Rates are fractions, for each seat that it held."""

    agent: str
    win_rate: float
    low: float
    """With `high`, the 95% interval of the win rate."""
    high: float
    faults: int
    """Turns on which it failed, so that a random card was laid for it."""
    fault_kinds: dict[str, int]
    """Those of illegal, missing, crash, stall and flood that occurred, and how often."""
    seats: int


@dataclass(frozen=True)
class MatchResult:
    """The result of `match`."""

    games: int
    seconds: float
    """The time spent playing, without imports and compilation."""
    players: tuple[PlayerResult, ...]
    """One for each agent given, in that order."""
    pooled: tuple[PlayerResult, ...]
    """The same, with the copies of an agent taken together."""


def match(
    agents: Sequence[AgentLike],
    games: int,
    *,
    seed: int = 0,
    threads: int | None = None,
    opening: str = "7D",
    record: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> MatchResult:
    """Play `games` games, rounded up to whole deals, at a table of 3 to 7 agents.

    `threads` is every core by default, and never changes the result. `record` is a new file for
    the games. `progress` is called with the number of games played since its last call.
    """
    entered = enter(agents, copies=True)
    players = len(entered)
    if not MIN_PLAYERS <= players <= MAX_PLAYERS:
        raise UserError(
            f"A match needs {MIN_PLAYERS} to {MAX_PLAYERS} agents, one a seat, not {players}. "
            "Repeat a name to fill seats, or use `sevens league`."
        )
    deals = -(-check_count("games", games) // players)
    # A side is a set of places in the line-up: first each by itself, then each agent's copies.
    names = [agent.name for agent in entered]
    copies = [[name == other for other in names] for name in dict.fromkeys(names)]
    sides = np.concatenate([np.eye(players, dtype=np.int64), copies])
    deals_by_wins = _count_wins(np.zeros((0, players), np.int64), sides)
    faults = np.zeros((players, len(Fault)), np.int64)
    with Tables(entered, seed, "match", threads, opening, record) as tables:
        started = time.perf_counter()
        batches = (Batch(span, tables.orders(span, players)) for span in tables.spans(0, deals))
        for played in tables.play(batches):
            deals_by_wins += _count_wins(played.winners, sides)
            faults += played.faults
            if progress:
                progress(played.winners.size)
        seconds = time.perf_counter() - started
    results = tuple(
        _player_result(names[side.argmax()], counts, side @ faults, int(side.sum()))
        for side, counts in zip(sides, deals_by_wins, strict=True)
    )
    return MatchResult(deals * players, seconds, results[:players], results[players:])


def _player_result(name: str, deals_by_wins: Ints, faults: Ints, seats: int) -> PlayerResult:
    rate = asdict(rate_over_deals(deals_by_wins, seats))
    kinds = fault_kinds(faults)
    return PlayerResult(name, **rate, faults=sum(kinds.values()), fault_kinds=kinds, seats=seats)


@kernel
def _count_wins(winners: Ints, sides: Ints) -> Ints:
    """int64[sides, games + 1]: in how many deals each side won 0, 1, 2... games."""
    deals, games = winners.shape
    counts = np.zeros((len(sides), games + 1), np.int64)
    for side in range(len(sides)):
        for deal in range(deals):
            wins = 0
            for game in range(games):
                wins += sides[side, winners[deal, game]]
            counts[side, wins] += 1
    return counts
