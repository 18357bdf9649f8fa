"""Luce ratings: a seat wins with a chance in proportion to its agent's strength.

A rating is 400 log10(strength), as Elo's is, and the agents average 0.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.compiled import Flags, kernel

Doubles = NDArray[np.float64]
# int16[tables, seats]: the agent in each seat, then EMPTY.
Members = NDArray[np.int16]
EMPTY = -1

_POINTS = 400 / np.log(10)
# Each agent is credited with half a win and half a loss against an imagined average agent. That
# keeps a rating finite with no wins or no games, and is lost among real games.
_PRIOR_GAMES = 1.0
_BLOCKS = 512
_RESAMPLES = 2000


@dataclass(frozen=True)
class Ratings:
    """Ratings with their 95% intervals, each float64[agents]."""

    rating: Doubles
    low: Doubles
    high: Doubles
    tied: Flags
    """bool[agents, agents]: the pairs that cannot be told apart."""


def fit_ratings(lineups: ArrayLike, wins: ArrayLike) -> Doubles:
    """float64[agents]: the likeliest ratings, from counts by line-up.

    `lineups[L, agents]` is how many seats each agent holds, and `wins[L, agents]` how many games
    those seats won together.
    """
    seats, won = np.asarray(lineups, np.int64), np.asarray(wins, np.float64)
    members = np.full((len(seats), seats.sum(axis=1).max(initial=0)), EMPTY, np.int16)
    for table, held in zip(members, seats, strict=True):
        table[: held.sum()] = np.arange(len(held)).repeat(held)
    return _as_ratings(_fit(members, won.sum(axis=1), won.sum(axis=0))[0])


def rate_deals(
    members: Members, winners: Members, agents: int, rng: np.random.Generator
) -> Ratings:
    """Ratings from independent deals, with a bootstrap over them.

    `winners` has the winning agent of each of a deal's games, then EMPTY. To keep the cost linear,
    deals are resampled in interleaved blocks, and each resample is fitted by one Newton step.
    """
    blocks = min(len(members), _BLOCKS)
    games, wins = _tally(winners, agents, blocks)
    logs, curvature = _fit(members, games, wins.sum(axis=0))
    surplus = wins - _expect(members, games, np.exp(logs), blocks)[0]
    surplus -= surplus.mean(axis=0)
    picks = (
        rng.integers(blocks, size=(_RESAMPLES, blocks)) + blocks * np.arange(_RESAMPLES)[:, None]
    )
    times_drawn = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    # Few deals can all end alike by chance, so each agent's wins also vary by about one.
    wobble = rng.normal(size=(_RESAMPLES, agents))
    wobble -= wobble.mean(axis=1, keepdims=True)
    errors = _as_ratings(np.linalg.solve(curvature, (times_drawn @ surplus + wobble).T).T)
    rating, reach = _as_ratings(logs), np.quantile(np.abs(errors), 0.95, axis=0)
    return Ratings(rating, rating - reach, rating + reach, _ties(rating, errors))


def _ties(rating: Doubles, errors: Doubles) -> Flags:
    """Pairs within the widest gap that luck opens in 95% of resamples, among all pairs at once."""
    covariance = np.cov(errors.T)
    variances = np.diag(covariance)
    spread = np.sqrt(np.maximum(variances[:, None] + variances - 2 * covariance, 1e-18))
    widest = np.zeros(len(errors))
    for agent, spreads in enumerate(spread):
        widest = np.maximum(widest, ((errors - errors[:, [agent]]) / spreads).max(axis=1))
    tied: Flags = np.abs(rating[:, None] - rating) <= np.quantile(widest, 0.95) * spread
    return tied


def _as_ratings(logs: Any) -> Doubles:
    ratings: Doubles = _POINTS * (logs - logs.mean(axis=-1, keepdims=True))
    return ratings


def _fit(members: Members, games: Doubles, wins: Doubles) -> tuple[Doubles, Doubles]:
    """Log strengths by Newton's method, and the curvature of the log likelihood there."""
    logs = np.zeros(len(wins))
    for _ in range(200):
        (expected,), together = _expect(members, games, np.exp(logs), 1)
        prior = 1 / (1 + np.exp(-logs))
        curvature = np.diag(expected + _PRIOR_GAMES * prior * (1 - prior)) - together
        step = np.linalg.solve(curvature, wins - expected + _PRIOR_GAMES * (0.5 - prior))
        # Far from the top the likelihood is nearly straight, and a full step would overshoot.
        logs += step / max(1.0, np.abs(step).max())
        if np.ptp(step) < 1e-5:
            break
    return logs, curvature


@kernel
def _tally(winners: Members, agents: int, blocks: int) -> tuple[Doubles, Doubles]:
    """The games of each deal, and the wins of each agent in each block."""
    games, wins = np.zeros(len(winners)), np.zeros((blocks, agents))
    for deal in range(len(winners)):
        for winner in winners[deal]:
            if winner != EMPTY:
                games[deal] += 1
                wins[deal % blocks, winner] += 1
    return games, wins


@kernel
def _expect(
    members: Members, games: Doubles, strengths: Doubles, blocks: int
) -> tuple[Doubles, Doubles]:
    """Expected wins by block and agent, and the summed products of each pair's chances."""
    expected = np.zeros((blocks, len(strengths)))
    together = np.zeros((len(strengths), len(strengths)))
    for table in range(len(members)):
        seats, total = 0, 0.0
        while seats < members.shape[1] and members[table, seats] != EMPTY:
            total += strengths[members[table, seats]]
            seats += 1
        block, scale = table % blocks, 1 / total
        for seat in range(seats):
            agent = members[table, seat]
            wins = games[table] * strengths[agent] * scale
            expected[block, agent] += wins
            for other in range(seats):
                together[agent, members[table, other]] += wins * scale
    return expected, together * strengths
