"""Luce ratings: a seat wins with a chance in proportion to its agent's strength.

A rating is 400 log10(strength), as Elo's is, and the agents average 0.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]

POINTS = 400 / np.log(10)
# Each agent is credited with half a win and half a loss against an imagined average agent. That
# keeps a rating finite with no wins or no games, and is lost among real games.
_PRIOR_GAMES = 1.0


def fit_ratings(lineups: ArrayLike, wins: ArrayLike) -> Doubles:
    """float64[agents]: the likeliest ratings, from counts by line-up.

    `lineups[L, agents]` is how many seats each agent holds, and `wins[L, agents]` how many games
    those seats won together.
    """
    seats, won = np.asarray(lineups, np.float64), np.asarray(wins, np.float64)
    return ratings_of(fit_strengths(seats, won.sum(axis=1), won.sum(axis=0)))


def ratings_of(log_strengths: Doubles) -> Doubles:
    """Natural logarithms of strengths, along the last axis, as ratings."""
    ratings: Doubles = POINTS * (log_strengths - log_strengths.mean(axis=-1, keepdims=True))
    return ratings


def fit_strengths(seats: Doubles, games: Doubles, wins: Doubles, start: Any = 0.0) -> Doubles:
    """Log strengths by Newton's method, from `seats[L, agents]`, `games[L]` and `wins[agents]`."""
    logs: Doubles = np.zeros(len(wins)) + start
    for _ in range(200):
        shares = seats * np.exp(logs)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        expected, prior = games @ shares, 1 / (1 + np.exp(-logs))
        slope = wins - expected + _PRIOR_GAMES * (0.5 - prior)
        curvature = np.diag(expected + _PRIOR_GAMES * prior * (1 - prior))
        step = np.linalg.solve(curvature - (shares.T * games) @ shares, slope)
        # Far from the top the likelihood is nearly straight, and a full step would overshoot.
        logs += step / max(1.0, np.abs(step).max())
        if np.ptp(step) < 1e-7:
            break
    return logs
