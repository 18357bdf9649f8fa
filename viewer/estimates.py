"""From redeals and their playouts to each move's chance to win, and each card's likely holder."""

from dataclasses import dataclass

import numpy as np

from ..rules.cards import CARDS, Card, Move, action_name, indices_in
from ..support.compiled import Ints, Rows
from ..support.intervals import rate_over_trials

# Redeals that depend on one another are cut into this many stretches, which hardly do.
_STRETCHES = 32


@dataclass(frozen=True)
class Estimate:
    """One legal move. Rates are fractions, and intervals are 95%."""

    card: Move
    """A playable card, or "pass" for a pass by choice."""
    probability: float
    """The agent's preference for it."""
    win_rate: float
    """The share of redeals that it won."""
    low: float
    """With `high`, the interval of the win rate."""
    high: float
    """The upper end of that interval."""
    lead: float
    """Its win rate less that of the agent's choice. Shared redeals make this the finer measure."""
    lead_low: float
    """With `lead_high`, the interval of the lead."""
    lead_high: float
    """The upper end of that interval."""
    place: float | None = None
    """Its mean place. This and the next two are None unless places are played."""
    place_lead: float | None = None
    """By how many places it finishes ahead of the agent's choice."""
    place_reach: float | None = None
    """Half the interval of that lead."""

    def margin(self) -> tuple[float, float, str]:
        """Its lead in what the game is played for, half the lead's interval, and their unit."""
        if self.place_lead is None or self.place_reach is None:
            return 100 * self.lead, 50 * (self.lead_high - self.lead_low), "points"
        return self.place_lead, self.place_reach, "places"

    def figure(self, number: float, sign: str = "") -> str:
        """A number in the unit of `margin`, with as many digits as mean something."""
        return f"{number:{sign}z.{1 if self.place is None else 2}f}"


def estimate(
    action: int,
    probability: float,
    places: Rows,
    choice: int,
    *,
    goal: int,
    to_places: bool,
    chained: bool,
) -> Estimate:
    """`places` is [redeals, actions], and the place `goal` is a win.

    If `chained`, each redeal came from the last.
    """
    own, chosen = (places[:, each].astype(np.int64) for each in (action, choice))
    wins = (own == goal).astype(np.int64)

    def lead_of(leads: Ints) -> tuple[float, float]:
        # One imagined split keeps two moves that never differed from looking certainly equal.
        squares = (int(leads @ leads) + 1) * (_repetition(leads) if chained else 1)
        return float(leads.mean()), 0.0 if action == choice else 1.96 * squares**0.5 / len(leads)

    trials = max(round(len(wins) / _repetition(wins)), 1) if chained else len(wins)
    rate, (lead, reach) = (
        rate_over_trials(float(wins.mean()), trials),
        lead_of(wins - (chosen == goal)),
    )
    place_lead, place_reach = lead_of(chosen - own) if to_places else (None, None)
    return Estimate(
        card=action_name(action),
        probability=probability,
        win_rate=rate.win_rate,
        low=rate.low,
        high=rate.high,
        lead=lead,
        lead_low=max(lead - reach, -1.0),
        lead_high=min(lead + reach, 1.0),
        place=float(own.mean()) if to_places else None,
        place_lead=place_lead,
        place_reach=place_reach,
    )


def _repetition(results: Ints) -> float:
    """How many results of a chain tell as much as one independent one, by batch means."""
    if len(results) < _STRETCHES or not results.var():
        return 1.0
    means = [stretch.mean() for stretch in np.array_split(results, _STRETCHES)]
    return max(float(np.var(means, ddof=1) * len(results) / _STRETCHES / results.var()), 1.0)


def holders(hands: Ints) -> dict[Card, tuple[float, ...]]:
    """For each card of int64[redeals, seats], the share of the redeals that give it each seat."""
    hidden = indices_in(np.bitwise_or.reduce(hands[0]))
    return {CARDS[card]: tuple((hands >> card & 1).mean(axis=0).tolist()) for card in hidden}
