"""95% intervals for win rates. The games of one deal are not independent, so deals are the unit."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .compiled import Ints

_NORMAL_REACH = 1.959963984540054


@dataclass(frozen=True)
class Rate:
    """A win rate and its 95% interval, as fractions."""

    win_rate: float
    """The share of the games that were won."""
    low: float
    """The lower end of the interval."""
    high: float
    """The upper end of the interval."""


def rate_over_deals(deals_by_wins: Ints, seats: int = 1) -> Rate:
    """The win rate per seat of an agent that holds `seats` of a table.

    `deals_by_wins[w]` is the number of deals in which it won `w` of the deal's games.
    """
    deals, games = int(deals_by_wins.sum()), (len(deals_by_wins) - 1) * seats
    wins = np.arange(len(deals_by_wins))
    mean = int(deals_by_wins @ wins) / deals
    reach = reach_over_deals(float(deals_by_wins @ (wins - mean) ** 2), deals)
    return Rate(
        mean / games, max((mean - reach) / games, 0.0), min((mean + reach) / games, 1 / seats)
    )


def reach_over_deals(squares: float, deals: int, step: float = 1) -> float:
    """Half the interval of the mean wins a deal, from the sum of their squared deviations.

    For another measure than wins, `step` is the most that one game can change a deal's.
    """
    if deals < 2:
        return math.inf
    # Deals that all end alike do not prove that there is no spread. So add two imagined ones,
    # a win above and below the mean, which then give about the "rule of three".
    return student_reach(deals - 1) * math.sqrt((squares + 2 * step**2) / (deals - 1) / deals)


def rate_over_trials(share: float, trials: float) -> Rate:
    """A share of independent trials, with Wilson's interval."""
    pull = _NORMAL_REACH**2 / trials
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return Rate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))


def student_reach(freedom: int) -> float:
    """The 97.5% quantile of Student's t."""
    from scipy.special import stdtrit  # On use, and not `scipy.stats`, which loads far slower.

    return float(stdtrit(freedom, 0.975))


def boundary(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Where, going from `low` to `high`, something stops holding. Found by bisection."""
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
