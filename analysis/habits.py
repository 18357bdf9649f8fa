"""Choosing the few habits that describe some disagreements, and sorting disagreements into them.

The choice looks at the moves alone, never at who won. So it cannot favour a habit that was lucky,
and the intervals of the worths need no correction for it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..rules.cards import ACTIONS
from ..support.compiled import Ints, Rows
from .vocabulary import Contrast, Moves, contrasts

MOST_HABITS = 10
LEAST_SHARE = 0.01
_NEARLY_ALL = 0.9
# In bits: as much as six disagreements give that all go one way.
_LEAST_EVIDENCE = 6
# Of the chances to do something: an agent that takes this many does it as a rule, or usually.
_AS_A_RULE, USUALLY = 0.95, 0.85


def both_moves(disagreements: Rows, deck: int) -> tuple[Moves, Moves]:
    """The first agent's moves, and the second's."""
    hands, tables = disagreements["hand"], disagreements["table"]
    return (
        Moves(disagreements["first"], hands, tables, deck),
        Moves(disagreements["second"], hands, tables, deck),
    )


def choose_habits(disagreements: Rows, deck: int) -> list[Contrast]:
    """Take the most one-sided contrast, set aside what it fits, and go on with the rest."""
    first, second = both_moves(disagreements, deck)
    offered = [side for contrast in contrasts() for side in (contrast, contrast.turned())]
    fitting = np.array([np.packbits(contrast.fits(first, second)) for contrast in offered])
    loose = np.array([contrast.loose for contrast in offered])
    habits: list[Contrast] = []
    left = len(disagreements)
    while left and len(habits) < MOST_HABITS:
        counts = np.bitwise_count(fitting).sum(axis=1, dtype=np.int64)
        evidence = _evidence(counts, against=counts.reshape(-1, 2)[:, ::-1].ravel())
        least = np.where(loose, _NEARLY_ALL * left, 0).clip(LEAST_SHARE * len(disagreements))
        evidence[counts < least] = 0
        best = int(evidence.argmax())
        if evidence[best] < _LEAST_EVIDENCE:
            break
        habits.append(offered[best])
        fitting &= ~fitting[best]
        fitting[best ^ 1] = 0  # Its opposite is no habit, only the exceptions to this one.
        left -= counts[best]
    return habits


def sort_into(habits: Sequence[Contrast], first: Moves, second: Moves) -> Ints:
    """For each disagreement, the first of `habits` that fits it, or else `len(habits)`."""
    fitting = [habit.fits(first, second) for habit in habits]
    found: Ints = np.argmax([*fitting, np.ones_like(first.passes)], axis=0)
    return found


def chances_taken(habits: Sequence[Contrast], choices: Rows, deck: int) -> Ints:
    """int64[habits, 3]: in how many choices a habit can be followed, and each agent follows it.

    A move follows a habit if the habit fits it beside any other legal move.
    """
    counts, sizes = np.zeros((len(habits), 3), np.int64), np.bitwise_count(choices["legal"])
    for size in np.unique(sizes).tolist():
        group = choices[sizes == size]
        legal = np.nonzero(group["legal"][:, None] & 1 << np.arange(ACTIONS))[1].reshape(-1, size)
        position = group["hand"][:, None, None], group["table"][:, None, None], deck
        one, other = Moves(legal[:, :, None], *position), Moves(legal[:, None, :], *position)
        first, second = (legal == group[agent][:, None] for agent in ("first", "second"))
        for count, habit in zip(counts, habits, strict=True):
            follows = np.any(habit.fits(one, other) & ~np.eye(size, dtype=bool), axis=2)
            count += [follows.any(axis=1).sum(), follows[first].sum(), follows[second].sum()]
    return counts


def qualified(words: str, rate: float) -> str:
    """A wording that says how often it holds, so that nobody takes an exception for a rule."""
    if rate >= _AS_A_RULE:
        return words
    if rate >= USUALLY:
        setting, comma, deed = words.rpartition(", ")
        return f"{setting}{comma}usually {deed}".replace("usually is", "is usually")
    if rate >= 0.4:
        return f"not as a rule, {round(10 * rate)} times in 10: {words}"
    return f"as an exception, 1 time in {round(1 / rate):,}: {words}"


def _evidence(counts: Ints, against: Ints) -> NDArray[np.float64]:
    """The log-likelihood ratio, in bits, that a contrast goes one way more than a coin would.

    One that does not go that way two times in three is no habit, however often it occurs.
    """
    half = np.maximum(counts + against, 1) / 2
    bits = sum(side * np.log2(np.maximum(side, 1) / half) for side in (counts, against))
    return np.where(counts >= 2 * against, bits, 0.0)
