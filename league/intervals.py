"""95% intervals for win rates. The games of a deal are not independent, so deals are the unit."""

from dataclasses import dataclass

import numpy as np

from ..support.compiled import Ints


@dataclass(frozen=True)
class Rate:
    """A win rate and its 95% interval, as fractions."""

    win_rate: float
    low: float
    high: float


def rate_over_deals(deals_by_wins: Ints, seats: int = 1) -> Rate:
    """The win rate per seat of an agent that holds `seats` of a table.

    `deals_by_wins[w]` is the number of deals in which it won `w` of the deal's games.
    """
    from scipy.special import stdtrit

    deals, games = int(deals_by_wins.sum()), (len(deals_by_wins) - 1) * seats
    wins = np.arange(len(deals_by_wins))
    mean = int(deals_by_wins @ wins) / deals
    reach = np.inf
    if deals > 1:
        # Deals that all end alike do not prove that there is no spread. So add two imagined ones,
        # a win above and below the mean, which then give about the "rule of three".
        squares = deals_by_wins @ (wins - mean) ** 2 + 2
        reach = float(stdtrit(deals - 1, 0.975) * np.sqrt(squares / (deals - 1) / deals))
    return Rate(
        mean / games, max((mean - reach) / games, 0.0), min((mean + reach) / games, 1 / seats)
    )
