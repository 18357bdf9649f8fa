"""The chance of each of an agent's moves, or a refusal where that cannot be known.

`probabilities` are only an agent's preferences, and it may take the best of them. So an agent is
asked about the same views with other luck. If its moves never change, they are its chances. If they
do, they must fit the probabilities that it states.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..agents.agent import Agent, in_loop, needs
from ..agents.asking import ask, preferences
from ..rules.cards import ACTIONS
from ..rules.view_batch import Views
from ..support.compiled import Floats, Ints
from ..support.errors import UserError

_TRIALS = 32
# A true statement of chances strays by this many standard deviations once in millions of times.
_MOST_DEVIATIONS = 5.5


def chances_of(agent: Agent, trial: Views) -> Callable[[Views], Floats]:
    """A function from views to float32[N, 53]. `trial` has views from all over the game."""
    luck = np.random.default_rng(0)
    if not needs(agent).guard and (samples := getattr(agent, "sample", None)) is not None:
        return partial(_stated, agent) if samples else partial(_certain, agent, luck, 1)
    if in_loop(agent):  # A heuristic states probabilities only if it draws by them.
        draws = preferences(agent, trial) is not None
        return partial(_stated, agent) if draws else partial(_certain, agent, luck, 1)
    counts = np.zeros((len(trial), ACTIONS))
    for _ in range(_TRIALS):
        counts[np.arange(len(trial)), _moves(agent, luck, trial)] += 1
    if (counts.max(axis=1) == _TRIALS).all():
        return partial(_certain, agent, luck, 2)
    stated = _stated(agent, trial)
    if not np.allclose(stated, _stated(agent, _with_other_luck(trial, luck)), atol=1e-6):
        raise _unknown(agent, "the probabilities that it states change from game to game")
    if not _fit(counts, stated.astype(np.float64)):
        raise _unknown(agent, "it does not draw its moves by the probabilities that it states")
    return partial(_stated, agent)


def _certain(agent: Agent, luck: np.random.Generator, times: int, views: Views) -> Floats:
    first, *again = (_moves(agent, luck, views) for _ in range(times))
    if any((first != moves).any() for moves in again):
        raise _unknown(agent, "now and then it makes another move in the same position")
    chances = np.zeros((len(views), ACTIONS), np.float32)
    chances[np.arange(len(views)), first] = 1
    return chances


def _moves(agent: Agent, luck: np.random.Generator, views: Views) -> Ints:
    moves = ask(agent, _with_other_luck(views, luck))
    if not views.allows(moves).all():
        raise _unknown(agent, "it fails, or makes an illegal move, in some positions")
    return moves


def _with_other_luck(views: Views, luck: np.random.Generator) -> Views:
    views.rows["luck"], views.rows["key"] = luck.integers(1 << 63, size=(2, len(views)))
    return views


def _stated(agent: Agent, views: Views) -> Floats:
    if (stated := preferences(agent, views)) is None:
        raise _unknown(agent, "it makes other moves in the same position, and states no chances")
    chances: Floats = stated * views.action_masks()
    sums = chances.sum(axis=1, keepdims=True)
    if chances.min(initial=0) < 0 or not sums.all():
        raise _unknown(agent, "its probabilities are negative, or give no legal move a chance")
    return np.asarray(chances / sums)


def _fit(counts: np.ndarray, chances: np.ndarray) -> bool:
    """Whether moves were drawn by these chances: over all views, and in each one."""
    from scipy.stats import binom

    tails = np.minimum(binom.cdf(counts, _TRIALS, chances), binom.sf(counts - 1, _TRIALS, chances))
    rows = np.arange(len(counts))
    legal = chances > 0
    for picked in (chances.argmax(axis=1), legal.argmax(axis=1)):  # The likeliest, and the lowest.
        count, chance = counts[rows, picked], chances[rows, picked]
        spread = np.sqrt(_TRIALS * np.sum(chance * (1 - chance)))
        if abs(np.sum(count - _TRIALS * chance)) > _MOST_DEVIATIONS * spread + 3:
            return False
    return bool(tails.min() > 1e-10)


def _unknown(agent: Agent, reason: str) -> UserError:
    return UserError(
        f"The chances of {agent.name} cannot be known: {reason}. An exact value needs an agent "
        "that always makes the same legal move in a position, or draws it by its probabilities()."
    )
