"""What networks read from a view. All of it follows from the observation."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rules.bits import ARM_LENGTH, ARMS, MAX_LEGAL, arm_bits, count, lowest, seven_of
from ...rules.cards import PASS
from ...rules.observations import encode, legal_in
from ...support.compiled import Ints, Rows, inlined, kernel

ARM_STATES = 256
# A row of actions has room for every playable card and the pass.
SLOTS = MAX_LEGAL
# Fills the slots of a row of actions that hold none.
PADDING = -1
# The score of such a slot. It is finite, so that 0 x log 0 is 0 in the entropy.
NO_ACTION = -1e9
# A seven lies on both arms of its suit. Any other card counts its own arm twice.
ARMS_OF_CARD: Ints = np.array(
    [
        [2 * (card // 13) + (card % 13 > 6), 2 * (card // 13) + (card % 13 >= 6)]
        for card in range(PASS)
    ]
)


class Level(IntEnum):
    """What there is a vector for, from coarse to fine."""

    POSITION = 0
    SUIT = 1
    ARM = 2
    CARD = 3


# How many members of each level a position has. Its playable cards vary in number.
MEMBERS = {Level.POSITION: 1, Level.SUIT: 4, Level.ARM: ARMS}


@dataclass(frozen=True)
class Feature:
    """Numbers that describe each position, suit or arm."""

    name: str
    """The name by which an export knows how to compute it, or refuses."""
    level: Level
    width: int
    read: Callable[[Rows], NDArray[Any]]
    """float32[N, members x width], or int64 if the numbers are whole, from the rows of N views."""
    limit: int = 0
    """For whole numbers, which name a table's rows: the number that they stay under."""


@kernel
def legal_actions(views: Rows) -> Ints:
    """int64[N, SLOTS]: each view's playable cards, lowest first, then the pass if it is legal."""
    actions = np.empty((len(views), SLOTS), np.int64)
    for i in range(len(views)):
        legal = legal_in(views[i])
        for slot in range(SLOTS):
            actions[i, slot] = lowest(legal) if legal else PADDING
            legal &= legal - 1
    return actions


@inlined
def arm_state(hand: int, table: int, arm: int) -> int:
    """An arm as one hand sees it, as a number under 256.

    With the seven down, the state is a 1 followed by a bit for each card still to be laid, set
    if it is held: 1 to 127. Otherwise it is 128, plus 64 if the seven is held, plus those bits.
    """
    held, laid, seven = arm_bits(hand, arm), arm_bits(table, arm), seven_of(arm)
    if laid & laid + 1:  # There is a gap: a seat that is out has laid cards beyond the run.
        packed = 0
        for bit in range(ARM_LENGTH - 1, -1, -1):
            packed = packed if laid >> bit & 1 else 2 * packed + (held >> bit & 1)
    else:
        packed = held >> count(laid)
    if table >> seven & 1:
        return 64 >> count(laid) | packed
    return 128 | (hand >> seven & 1) << 6 | packed


@kernel
def _arm_states(views: Rows, high_offset: int) -> Ints:
    states = np.empty((len(views), ARMS), np.int64)
    for i in range(len(views)):
        for arm in range(ARMS):
            states[i, arm] = arm_state(views[i].hand, views[i].table, arm) + (arm & 1) * high_offset
    return states


def observation(size: int) -> Feature:
    """The observation itself."""
    return Feature("observation", Level.POSITION, size, partial(encode, size=size))


def arm_states(sided: bool) -> Feature:
    """Each arm's `arm_state`. If `sided`, those of high arms are numbered after all the others."""
    offset = ARM_STATES * sided
    name = "sided arm state" if sided else "arm state"
    return Feature(
        name, Level.ARM, 1, partial(_arm_states, high_offset=offset), ARM_STATES + offset
    )
