"""Bit tricks on card masks, for kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from ..support.compiled import inlined
from .cards import SUIT

ARMS = 8
ARM_LENGTH = 6
# An arm has at most one open card, and a seven that is not down closes two arms.
MAX_PLAYABLE = ARMS
MAX_LEGAL = MAX_PLAYABLE + 1

REVERSED = np.array([int(f"{bits:06b}"[::-1], 2) for bits in range(64)], np.uint8)


def _population_count(typing_context: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


count: Callable[[int], int] = intrinsic(_population_count)


@inlined
def lowest(mask: int) -> int:
    """The index of the lowest bit."""
    return trailing_zeros(mask)  # type: ignore[no-any-return]


@inlined
def nth_playable(playable: int, n: int) -> int:
    """The card after the `n` lowest. `m & m - 1` drops the lowest bit."""
    picked = playable
    for dropped in range(MAX_PLAYABLE - 1):
        playable &= playable - 1
        picked ^= (picked ^ playable) & dropped - n >> 63  # Without a branch: if dropped < n.
    return lowest(picked)


@inlined
def nth_action(legal: int, n: int) -> int:
    """As `nth_playable`, for actions among which the pass may be."""
    for _ in range(n):
        legal &= legal - 1
    return lowest(legal)


@inlined
def arm_bits(cards: int, arm: int) -> int:
    """The cards on one arm, with bit 0 next to the seven. Arm 2s is suit s's low arm, 2s+1 high.

    card  A 2 3 4 5 6 7 8 9 T J Q K
    bit   5 4 3 2 1 0 . 0 1 2 3 4 5
    """
    suit = cards >> 13 * (arm >> 1)
    return suit >> 7 & 63 if arm & 1 else np.int64(REVERSED[suit & 63])  # type: ignore[return-value]


@inlined
def ranks_in(deck: int) -> int:
    """How many cards each suit of a deck has. Every deck has diamonds."""
    return count(deck >> 13 & SUIT)


@inlined
def seven_of(arm: int) -> int:
    """The seven that opens an arm."""
    return 13 * (arm >> 1) + 6


@inlined
def arm_card(arm: int, distance: int) -> int:
    """The card that lies `distance` steps out from the seven."""
    return seven_of(arm) + (distance if arm & 1 else -distance)
