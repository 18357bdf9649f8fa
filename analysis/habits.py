"""Choosing the few habits that describe some disagreements, and sorting disagreements into them.

The choice looks at the moves alone, never at who won. So it cannot favour a habit that was lucky,
and the intervals of the worths need no correction for it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..support.compiled import Ints, Rows
from .vocabulary import Contrast, Moves, contrasts

MOST_HABITS = 10
LEAST_SHARE = 0.01
_NEARLY_ALL = 0.9
# In bits: as much as six disagreements give that all go one way.
_LEAST_EVIDENCE = 6


def both_moves(disagreements: Rows) -> tuple[Moves, Moves]:
    """The first agent's moves, and the second's."""
    hands, tables = disagreements["hand"], disagreements["table"]
    return (
        Moves(disagreements["first"], hands, tables),
        Moves(disagreements["second"], hands, tables),
    )


def choose_habits(disagreements: Rows) -> list[Contrast]:
    """Take the most one-sided contrast, set aside what it fits, and go on with the rest."""
    first, second = both_moves(disagreements)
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


def _evidence(counts: Ints, against: Ints) -> NDArray[np.float64]:
    """The log-likelihood ratio, in bits, that a contrast goes one way more than a coin would.

    One that does not go that way two times in three is no habit, however often it occurs.
    """
    half = np.maximum(counts + against, 1) / 2
    bits = sum(side * np.log2(np.maximum(side, 1) / half) for side in (counts, against))
    return np.where(counts >= 2 * against, bits, 0.0)
