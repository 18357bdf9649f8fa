"""From redeals and their playouts to each move's chance to win, and each card's likely holder."""

from dataclasses import dataclass

import numpy as np

from ..rules.cards import CARDS, Card, Move, action_name, indices_in
from ..support.compiled import Ints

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


def estimate(
    action: int, probability: float, winning: Ints, choice: int, *, chained: bool
) -> Estimate:
    """`winning` has the actions that won each redeal. If `chained`, each came from the last."""
    from scipy.stats import binomtest

    wins = winning >> action & 1
    leads = wins - (winning >> choice & 1)
    rate, lead = float(wins.mean()), float(leads.mean())
    trials = max(round(len(wins) / _repetition(wins)), 1) if chained else len(wins)
    low, high = binomtest(round(rate * trials), trials).proportion_ci(method="wilson")
    # One imagined split keeps two moves that never differed from looking certainly equal.
    splits = (np.count_nonzero(leads) + 1) * (_repetition(leads) if chained else 1)
    reach = 0.0 if action == choice else 1.96 * splits**0.5 / len(wins)
    return Estimate(
        card=action_name(action),
        probability=probability,
        win_rate=rate,
        low=float(low),
        high=float(high),
        lead=lead,
        lead_low=max(lead - float(reach), -1.0),
        lead_high=min(lead + float(reach), 1.0),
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
