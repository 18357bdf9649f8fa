"""Views as the arrays that learners take."""

import numpy as np
from numpy.typing import NDArray

from ..support.compiled import Floats, Row, Rows, inlined, kernel
from .bits import count, lowest
from .cards import ACTIONS
from .core import MAX_PLAYERS, MIN_PLAYERS, PASS_BIT, hand_size
from .variants import MAX_PASSES, Rules

# Where each part starts. Seats count from the viewer, and empty seats stay zero.
HAND = 0
TABLE = HAND + 52
LAID_BY = TABLE + 52
HAND_SIZES = LAID_BY + MAX_PLAYERS * 52
RULED_OUT = HAND_SIZES + MAX_PLAYERS
LAID_WHEN = RULED_OUT + MAX_PLAYERS * 52
END = LAID_WHEN + 52

# Under some rules the *standing* follows the view: every seat's hand size, passes left and place.
STANDING_SCALES = (hand_size(0, MIN_PLAYERS), MAX_PASSES, MAX_PLAYERS)
STANDING = len(STANDING_SCALES) * MAX_PLAYERS

OBSERVATION_SIZES = {"contest": LAID_BY, "history": END}
"""Without the standing."""
LARGEST_HAND = STANDING_SCALES[0]

_NIBBLES = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(np.float32)


@inlined
def mark(cards: int, out: Rows, start: int) -> None:
    """Write a mask as 52 zeros and ones, four at a time. Unsigned indices need no wrapping."""
    for first in range(0, 52, 4):
        nibble = np.uint64(cards >> first & 15)
        for bit in range(4):
            out[np.uint64(start + first + bit)] = _NIBBLES[nibble, bit]


@inlined
def _mark_few(cards: int, out: Rows, start: int) -> None:
    while cards:
        out[start + lowest(cards)] = 1
        cards &= cards - 1


@inlined
def write_position(hand: int, table: int, out: Floats) -> None:
    """Write the whole of the `contest` view, with which the `history` view starts."""
    mark(hand, out, HAND)
    mark(table, out, TABLE)


@inlined
def write_observation(view: Row, out: Floats) -> None:
    """Write a view into zeros. Their number tells which parts are wanted."""
    write_position(view.hand, view.table, out)
    if len(out) >= END:
        for seat in range(view.players):
            _mark_few(view.laid[seat], out, LAID_BY + 52 * seat)
            out[HAND_SIZES + seat] = view.sizes[seat] / LARGEST_HAND
            _mark_few(view.ruled_out[seat], out, RULED_OUT + 52 * seat)
        for place in range(count(view.table)):
            out[LAID_WHEN + view.order[place]] = (place + 1) / 52
    if len(out) != LAID_BY and len(out) != END:
        for seat in range(view.players):
            at = len(out) - STANDING + seat
            out[at] = view.sizes[seat] / LARGEST_HAND
            out[at + MAX_PLAYERS] = view.passes_left[seat] / MAX_PASSES
            out[at + 2 * MAX_PLAYERS] = view.places[seat] / MAX_PLAYERS


@inlined
def legal_in(view: Row) -> int:
    """A view's legal actions, as a mask. There are none off turn."""
    legal: int = view.playable | (PASS_BIT if view.may_pass else 0)
    return legal


@inlined
def write_legal(legal: int, out: NDArray[np.int8]) -> None:
    """Write a mask of actions into 53 zeros."""
    _mark_few(legal, out, 0)


@kernel
def encode(views: Rows, size: int) -> Floats:
    """float32[N, size]: the observation of each view, for an `observation_size`."""
    observations = np.zeros((len(views), size), np.float32)
    for i in range(len(views)):
        write_observation(views[i], observations[i])
    return observations


@kernel
def action_masks(views: Rows) -> NDArray[np.int8]:
    """int8[N, 53]: the legal actions of each view."""
    masks = np.zeros((len(views), ACTIONS), np.int8)
    for i in range(len(views)):
        write_legal(legal_in(views[i]), masks[i])
    return masks


def observation_size(view: str, rules: Rules) -> int:
    """How many numbers an observation has."""
    return OBSERVATION_SIZES[view] + STANDING * rules.shows_standing
