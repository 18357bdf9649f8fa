"""95% intervals for win rates. The games of a deal are not independent, so deals are the unit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..support.compiled import Ints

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


def reach_over_deals(squares: float, deals: int) -> float:
    """Half the interval of the mean wins a deal, from the sum of their squared deviations."""
    if deals < 2:
        return math.inf
    # Deals that all end alike do not prove that there is no spread. So add two imagined ones,
    # a win above and below the mean, which then give about the "rule of three".
    return student_reach(deals - 1) * math.sqrt((squares + 2) / (deals - 1) / deals)


def rate_over_trials(share: float, trials: int) -> Rate:
    """A share of independent trials, with Wilson's interval."""
    pull = 1.96**2 / trials
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return Rate(share, min(max(low, 0.0), share), max(min(high, 1.0), share))


@lru_cache
def student_reach(freedom: int) -> float:
    """The 97.5% quantile of Student's t. Importing SciPy's would take longer than most matches."""
    if freedom > 400:  # Fisher's expansion in 1 / freedom is then good to twelve digits.
        z = _NORMAL_REACH
        terms = (
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return sum(term / freedom**power for power, term in enumerate(terms))

    # With t = sqrt(freedom) tan(angle), the angle's density is cos(angle) ** (freedom - 1).
    def mass(angle: float) -> float:
        sin, cos = math.sin(angle), math.cos(angle)
        integral = angle if freedom % 2 else sin
        for power in range(3 - freedom % 2, freedom, 2):
            integral = (cos ** (power - 1) * sin + (power - 1) * integral) / power
        return integral

    wanted = 0.95 * mass(math.pi / 2)
    return math.sqrt(freedom) * math.tan(boundary(lambda x: mass(x) < wanted, 0, math.pi / 2))


def boundary(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Where, going from `low` to `high`, something stops holding. Found by bisection."""
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
