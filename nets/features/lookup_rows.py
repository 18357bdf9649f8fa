"""What the lookup network reads besides the arms' states, as whole numbers that name rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...rules.bits import ARM_LENGTH, ARMS, arm_bits, arm_card, lowest, seven_of
from ...rules.core import MAX_PLAYERS
from ...rules.observations import LAID_BY, LARGEST_HAND
from ...rules.variants import MAX_PASSES
from ...support.compiled import Ints, Row, Rows, inlined, kernel
from .feature import Feature, Level

if TYPE_CHECKING:
    from torch import Tensor

    from .observed import Observed

HAND_SIZES = LARGEST_HAND + 1
STATES_A_SEAT = (MAX_PASSES + 1) * HAND_SIZES
CLUES = 4 * MAX_PLAYERS


@inlined
def seat_state(view: Row, seat: int) -> int:
    """A seat's hand size, with its passes left or, once it holds no cards, its place.

    The viewer's states come first, and all the other seats share those after them.
    """
    size = min(view.sizes[seat], LARGEST_HAND)
    standing: int = view.passes_left[seat] if size else view.places[seat]
    state: int = (STATES_A_SEAT if seat else 0) + standing * HAND_SIZES + size
    return state


@inlined
def smallest_rival_hand(view: Row) -> int:
    """The fewest cards that another seat holds, of those that hold any."""
    fewest = HAND_SIZES
    for seat in range(1, view.players):
        fewest = min(fewest, view.sizes[seat] if view.sizes[seat] else HAND_SIZES)
    return fewest


@inlined
def arm_clue(view: Row, arm: int, fewest: int) -> int:
    """What the past tells of an arm, where the *leaders* are the rivals with the `fewest` cards.

    It is 4 for each rival that may hold the arm's open card, 2 if a leader may, and 1 if a leader
    has laid a card on the arm.
    """
    depth, seven = lowest(~arm_bits(view.table, arm)), 1 << seven_of(arm)
    beyond = 1 << arm_card(arm, depth + 1) if depth < ARM_LENGTH else 0
    hidden = (beyond if view.table & seven else seven) & view.rules.deck & ~view.hand
    clue = 0
    for seat in range(1, view.players):
        may_hold = view.sizes[seat] > 0 and hidden & ~view.ruled_out[seat] != 0
        clue += 4 * may_hold
        if view.sizes[seat] == fewest:
            clue |= 2 * may_hold | (arm_bits(view.laid[seat], arm) != 0)
    return clue


@kernel
def _read_seat_states(views: Rows) -> Ints:
    states = np.empty((len(views), MAX_PLAYERS), np.int64)
    for i in range(len(views)):
        for seat in range(MAX_PLAYERS):
            seated = seat < views[i].players
            states[i, seat] = seat_state(views[i], seat) if seated else STATES_A_SEAT
    return states


def _compute_seat_states(seen: Observed) -> Tensor:
    standing = seen.passes_left.where(seen.sizes > 0, seen.places)
    return standing * HAND_SIZES + seen.sizes + seen.seats.clamp(max=1) * STATES_A_SEAT


@kernel
def _read_arm_clues(views: Rows) -> Ints:
    clues = np.empty((len(views), ARMS), np.int64)
    for i in range(len(views)):
        fewest = smallest_rival_hand(views[i])
        for arm in range(ARMS):
            clues[i, arm] = arm_clue(views[i], arm, fewest)
    return clues


def _compute_arm_clues(seen: Observed) -> Tensor:
    sizes = seen.sizes.masked_fill(seen.is_rival == 0, HAND_SIZES)
    leaders = (sizes == sizes.amin(1, keepdim=True)).float()[:, :, None]
    has_laid = seen.on_arms(seen.by_seat(LAID_BY))[:, :, :, 1:].amax(3)
    may_hold = seen.may_hold
    return 4 * may_hold.sum(1) + 2 * (may_hold * leaders).amax(1) + (has_laid * leaders).amax(1)


SEAT_STATES = Feature(
    "seat state",
    Level.POSITION,
    MAX_PLAYERS,
    _read_seat_states,
    _compute_seat_states,
    2 * STATES_A_SEAT,
)
ARM_CLUES = Feature("arm clue", Level.ARM, 1, _read_arm_clues, _compute_arm_clues, CLUES)
