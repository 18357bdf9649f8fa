"""Luce ratings: a seat wins with a chance in proportion to its agent's strength.

A rating is 400 log10(strength), as Elo's is, and the agents average 0.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...support.compiled import Doubles, Flags, Rows, kernel

Shorts = NDArray[np.int16]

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


ReadDeals = Callable[[], Iterable[Rows]]
"""Gives pages of records: the agents at a deal's table as `members`, and each game's `winners`.

It goes through the same deals in the same order at each call, so that they need not be held.
"""


def rate_deals(read: ReadDeals, agents: int, rng: np.random.Generator) -> Ratings:
    """Ratings from independent deals, with a bootstrap over them.

    To keep the cost linear, deals are resampled in interleaved blocks, and each resample is
    fitted by one Newton step.
    """
    wins = _wins_by_block(read, agents)
    blocks = len(wins)
    logs, curvature = _fit(read, wins.sum(axis=0))
    surplus = wins - _expect(read, np.exp(logs), blocks)[0]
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


def warm_up_ratings() -> None:
    """Compile, so that no timing includes it."""
    _add_expected(np.zeros((0, 1), np.int16), 1, np.ones(1), 0, np.zeros((1, 1)), np.zeros((1, 1)))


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


def _as_ratings(logs: NDArray[np.floating]) -> Doubles:
    ratings: Doubles = _POINTS * (logs - logs.mean(axis=-1, keepdims=True))
    return ratings


def _fit(read: ReadDeals, wins: Doubles) -> tuple[Doubles, Doubles]:
    """Log strengths by Newton's method, and the curvature of the log likelihood there."""
    logs = np.zeros(len(wins))
    for _ in range(200):
        (expected,), together = _expect(read, np.exp(logs), 1)
        prior = 1 / (1 + np.exp(-logs))
        curvature = np.diag(expected + _PRIOR_GAMES * prior * (1 - prior)) - together
        step = np.linalg.solve(curvature, wins - expected + _PRIOR_GAMES * (0.5 - prior))
        # Far from the top the likelihood is nearly straight, and a full step would overshoot.
        logs += step / max(1.0, np.abs(step).max())
        if np.ptp(step) < 1e-5:
            break
    return logs, curvature


def _wins_by_block(read: ReadDeals, agents: int) -> Doubles:
    """[blocks, agents]. Deal n is in block n % blocks, and no block is empty."""
    wins, seen = np.zeros(_BLOCKS * agents), 0
    for deals in read():
        blocks = np.arange(seen, seen + len(deals["winners"])) % _BLOCKS
        wins += np.bincount((blocks * agents + deals["winners"].T).ravel("K"), minlength=len(wins))
        seen += len(blocks)
    return wins.reshape(_BLOCKS, agents)[:seen]


def _expect(read: ReadDeals, strengths: Doubles, blocks: int) -> tuple[Doubles, Doubles]:
    """Expected wins by block and agent, and the summed products of each pair's chances."""
    agents, seen = len(strengths), 0
    expected, together = np.zeros((blocks, agents)), np.zeros((agents, agents))
    for deals in read():
        members, games = np.ascontiguousarray(deals["members"]), deals["winners"].shape[1]
        _add_expected(members, games, strengths, seen % blocks, expected, together)
        seen += len(members)
    return expected, together * strengths


@kernel
def _add_expected(
    members: Shorts, games: int, strengths: Doubles, block: int, wins: Doubles, together: Doubles
) -> None:
    deals, seats = members.shape
    for deal in range(deals):
        total = 0.0
        for seat in range(seats):
            total += strengths[members[deal, seat]]
        scale = 1 / total
        for seat in range(seats):
            agent = members[deal, seat]
            expected = games * strengths[agent] * scale
            wins[block, agent] += expected
            for other in range(seats):
                together[agent, members[deal, other]] += expected * scale
        block = block + 1 if block + 1 < len(wins) else 0
