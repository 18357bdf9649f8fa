"""Is one agent better than another? A sequential test that may stop whenever it likes.

To test whether the mean difference exceeds `m`, imagine betting a share of a purse on each deal's
difference coming out above `m`. If the truth is at most `m`, no such bet is favourable, and the
chance that the purse ever grows k-fold is at most 1/k (Ville's inequality). That holds however
often one looks, and for any number of deals.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..agents.asking import Fault
from ..agents.loading import AgentLike
from ..rules.options import table_size
from ..rules.variants import Rules, RulesLike
from ..support.compiled import Ints
from ..support.errors import UserError
from ..support.intervals import boundary
from ..support.limits import GAMES
from ..support.option_advice import option
from ..support.progress import Advance, showing_progress
from ..support.tabular import Cells, Summary, Tabular
from .entrants import enter, fault_kinds
from .room import Deals, Room, mean_place
from .wording import Conditions, fault_list, flat_row, place_text

Verdict = Literal["better", "worse", "equal", "undecided"]

# The best share to bet depends on the unknown gap, so the purse is split among many. A deal can
# fall 2 below `m`, so a share stays under a half. The parts of the purse sum to under 1.
_SHARES = 0.49 / 2.0 ** np.arange(20)
_PARTS = 1 / (np.arange(20) + 1) / (np.arange(20) + 2)


@dataclass(frozen=True)
class Side:
    """One of the two agents compared."""

    agent: str
    """The agent's name."""
    among: str
    """The agent whose copies held the other seats."""
    win_rate: float
    """The share of its games that it won, alone among those copies."""
    faults: int
    """Turns on which it failed, so that a random card was laid for it."""
    fault_kinds: dict[str, int]
    """Those of illegal, missing, crash, stall and flood that occurred, and how often."""
    mean_place: float | None = None
    """Its average place when alone, where 1 is first. None unless places are played."""


@dataclass(frozen=True)
class Comparison(Conditions, Tabular):
    """The result of `compare`."""

    verdict: Verdict
    """How the first agent stands to the second. It is wrong with a chance of at most `error`."""
    difference: float
    """The first win rate less the second."""
    low: float
    """With `high`, an interval that misses the true difference with a chance of at most `error`."""
    high: float
    """The upper end of that interval."""
    margin: float
    """The largest difference in win rate that counts as "equal"."""
    error: float
    """The largest chance of a wrong verdict."""
    games: int
    """How many games were played, by both sides together."""
    seconds: float
    """The time spent playing, without imports and compilation."""
    sides: tuple[Side, Side]
    """The first agent's results, and the second's."""

    def to_rows(self) -> list[dict[str, Any]]:
        return [flat_row(side) for side in self.sides]

    def summary(self) -> Summary:
        rows: list[Cells] = [
            {
                "Agent": side.agent,
                "Among": side.among,
                "Win rate": f"{side.win_rate:.2%}",
                "Mean place": place_text(side.mean_place),
                "Faults": fault_list(side.fault_kinds),
            }
            for side in self.sides
        ]
        first, second = (side.agent for side in self.sides)
        verdicts = {
            "better": f"{first} is better than {second}.",
            "worse": f"{first} is worse than {second}.",
            "equal": f"{first} and {second} are equal to within {100 * self.margin:g} points.",
            "undecided": f"Undecided: {first} and {second} need more {option('games')}, "
            f"or a wider {option('margin')}.",
        }
        difference = (
            f"The difference is {100 * self.difference:+.2f} points ({100 * self.low:+.2f} to "
            f"{100 * self.high:+.2f}), after {self.games:,} games."
        )
        error = f"This test errs at most {100 * self.error:g}% of the time."
        return self._table(rows, verdicts[self.verdict], difference, error)


def compare(
    first: AgentLike,
    second: AgentLike,
    *,
    against: AgentLike | None = None,
    players: int | None = None,
    margin: float = 0.005,
    error: float = 0.05,
    games: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    rules: RulesLike = "contest",
    record: str | os.PathLike[str] | None = None,
    progress: Advance | None = None,
    **rule_options: Any,
) -> Comparison:
    """Play until `first` is better than `second`, worse, or equal to within `margin`.

    On each deal, each plays every seat alone among copies of `against`, or else of the other.
    `players` is the table size: by default 4, if the deck allows. `error` is the largest chance of
    a wrong verdict. After `games` games the verdict is "undecided". The rest is as in `match`.
    """
    if not 0 < margin < 1:
        raise UserError(
            f"The margin is a fraction above 0 and below 1, such as 0.005, not {margin}."
        )
    if not 0 < error < 1:
        raise UserError(
            f"The error rate is a fraction above 0 and below 1, such as 0.05, not {error}."
        )
    rules = Rules.of(rules, **rule_options)
    players = table_size(players, rules)
    most_games = GAMES.most if games is None else GAMES.count("The number of games", games)
    entered = enter([first, second] if against is None else [first, second, against])
    among = (1, 0) if against is None else (2, 2)
    lineups = np.array([[side] + [among[side]] * (players - 1) for side in (0, 1)])
    deals_by_lead = np.zeros(2 * players + 1, np.int64)
    wins, places = np.zeros((2, 2), np.int64)
    faults = np.zeros((len(entered), len(Fault)), np.int64)
    with (
        Room(entered, seed, "compare", rules, threads=threads, record=record) as room,
        showing_progress(None, instead=progress) as advance,
    ):
        room.warm_up(players)
        started = time.perf_counter()
        most_deals = -(-most_games // (2 * players))
        for played in room.play(_batches(lineups, most_deals, room.batch_deals)):
            won = (played.winners.reshape(-1, 2, players) == [[0], [1]]).sum(axis=2)
            deals_by_lead += np.bincount(won @ [1, -1] + players, minlength=len(deals_by_lead))
            wins += won.sum(axis=0)
            if played.places is not None:
                places += played.places[:, 0].reshape(-1, 2).sum(axis=0)
            faults += played.faults
            advance(played.games)
            if (verdict := decide(deals_by_lead, margin, error)) != "undecided":
                break
        seconds = time.perf_counter() - started
    games_each = int(deals_by_lead.sum()) * players
    one, other = (
        Side(
            agent=entered[side].name,
            among=entered[among[side]].name,
            win_rate=int(wins[side]) / games_each,
            faults=int(faults[side].sum()),
            fault_kinds=fault_kinds(faults[side]),
            mean_place=mean_place(places[side], games_each),
        )
        for side in (0, 1)
    )
    return Comparison(
        verdict=verdict,
        difference=one.win_rate - other.win_rate,
        low=_lower_bound(deals_by_lead, error),
        high=-_lower_bound(deals_by_lead[::-1], error),
        margin=margin,
        error=error,
        games=2 * games_each,
        seconds=seconds,
        sides=(one, other),
        rules=rules,
        notes=room.notes([players]),
    )


def decide(deals_by_lead: Ints, margin: float, error: float) -> Verdict:
    """The verdict so far, from the number of deals with each difference, from -1 up to 1."""

    def exceeds(counts: Ints, mean: float) -> bool:
        return _evidence(mean, counts, error) > 0

    if exceeds(deals_by_lead, 0):
        return "better"
    if exceeds(deals_by_lead[::-1], 0):
        return "worse"
    if exceeds(deals_by_lead, -margin) and exceeds(deals_by_lead[::-1], -margin):
        return "equal"
    return "undecided"


def _evidence(mean: float, counts: Ints, error: float) -> float:
    """Above 0 once the purse rules out `mean` and all below it. Each side gets half the error."""
    gains = np.log1p(_SHARES[:, None] * (np.linspace(-1, 1, len(counts)) - mean)) @ counts
    return float(np.logaddexp.reduce(gains + np.log(_PARTS)) + np.log(error / 2))


def _lower_bound(counts: Ints, error: float) -> float:
    return boundary(lambda mean: _evidence(mean, counts, error) > 0, -1.0, 1.0)


def _batches(lineups: Ints, limit: int, largest: int) -> Iterator[Deals]:
    """Both line-ups on each deal, in batches that grow, so that few games are played in vain."""
    start = 0
    while start < limit:
        stop = min(start + min(16 + start // 4, max(largest // 2, 1)), limit)
        yield Deals(np.arange(start, stop).repeat(2), np.tile(lineups, (stop - start, 1)))
        start = stop
