"""What the symmetric network reads from a view. All of it follows from the observation."""

from typing import Any

import numpy as np

from ..rules.bits import (
    ARM_LENGTH,
    ARMS,
    MAX_PLAYABLE,
    arm_bits,
    arm_card,
    count,
    lowest,
    seven_of,
)
from ..rules.cards import PASS
from ..rules.core import MAX_PLAYERS, MIN_PLAYERS
from ..support.compiled import Floats, Ints, Row, Rows, inlined, kernel

ARM_STATES = 256
# Fills the slots of a row of actions that hold none.
PADDING = PASS

_RIVALS = MAX_PLAYERS - 1
_PER_ARM_AND_RIVAL = 6
_PER_RIVAL = 7
ARM_FEATURES = 4 + _RIVALS * _PER_ARM_AND_RIVAL
SEAT_FEATURES = 6 + _RIVALS * _PER_RIVAL


@inlined
def arm_state(hand: int, table: int, arm: int) -> int:
    """An arm as one hand sees it, as a number under 256.

    With the seven down, the state is a 1 followed by a bit for each card still to be laid, set
    if it is held: 1 to 127. Otherwise it is 128, plus 64 if the seven is held, plus the held bits.
    """
    held, seven = arm_bits(hand, arm), seven_of(arm)
    if table >> seven & 1:
        return (64 | held) >> count(arm_bits(table, arm))
    return 128 | (hand >> seven & 1) << 6 | held


@kernel
def playable_cards(views: Rows) -> Ints:
    """int64[N, 8]: each view's playable cards, lowest first, padded with PASS."""
    cards = np.full((len(views), MAX_PLAYABLE), PADDING, np.int64)
    for i in range(len(views)):
        playable = views[i].playable
        for slot in range(count(playable)):
            cards[i, slot] = lowest(playable)
            playable &= playable - 1
    return cards


@kernel
def contest_features(views: Rows) -> Floats:
    """float32[N, 8]: the state of each arm."""
    features = np.empty((len(views), ARMS), np.float32)
    for i in range(len(views)):
        for arm in range(ARMS):
            features[i, arm] = arm_state(views[i].hand, views[i].table, arm)
    return features


@kernel
def history_features(views: Rows) -> Floats:
    """float32[N, 8 + SEAT_FEATURES + 8 x ARM_FEATURES]: arm states, seats, then each arm's past.

    Rivals are listed smallest hand first, so that a weight keeps its meaning at every table size.
    """
    features = np.zeros((len(views), ARMS + SEAT_FEATURES + ARMS * ARM_FEATURES), np.float32)
    rivals = np.empty(_RIVALS, np.int64)
    latest = np.empty(MAX_PLAYERS, np.int64)
    laid_after = np.empty(52, np.int64)
    for i in range(len(views)):
        view, out = views[i], features[i]
        _rank_rivals(view, rivals)
        _trace(view, latest, laid_after)
        _write_seats(view, rivals, out[ARMS:])
        for arm in range(ARMS):
            out[arm] = arm_state(view.hand, view.table, arm)
            start = ARMS + SEAT_FEATURES + arm * ARM_FEATURES
            _write_arm(view, arm, rivals, latest, laid_after, out, start)
    return features


@inlined
def _rank_rivals(view: Row, rivals: Ints) -> None:
    """Sort the other seats by hand size; among equals, the one that plays sooner comes first."""
    for seat in range(1, view.players):
        place = seat - 1
        while place and view.sizes[rivals[place - 1]] > view.sizes[seat]:
            rivals[place] = rivals[place - 1]
            place -= 1
        rivals[place] = seat


@inlined
def _trace(view: Row, latest: Ints, laid_after: Ints) -> None:
    """Find each seat's latest card, as a mask, and for each laid card those laid after it."""
    for seat in range(view.players):
        latest[seat] = 0
    later = 0
    for place in range(count(view.table) - 1, -1, -1):
        card: Any = np.int64(view.order[place])
        laid_after[card] = later
        for seat in range(view.players):
            latest[seat] |= 0 if view.laid[seat] & later else view.laid[seat] & 1 << card
        later |= 1 << card


@inlined
def _write_seats(view: Row, rivals: Ints, out: Floats) -> None:
    out[view.players - MIN_PLAYERS] = 1
    out[5] = view.sizes[0] / 8
    for rank in range(view.players - 1):
        seat, at = rivals[rank], 6 + rank * _PER_RIVAL
        out[at] = view.sizes[seat] / 8
        out[at + 1] = 1 / max(view.sizes[seat], 1)
        out[at + 2] = (view.sizes[seat] - view.sizes[0]) / 2
        out[at + 3] = seat / view.players
        out[at + 4] = seat == 1
        out[at + 5] = seat == view.players - 1
        out[at + 6] = count(view.ruled_out[seat]) / 3


@inlined
def _write_arm(
    view: Row, arm: int, rivals: Ints, latest: Ints, laid_after: Ints, out: Floats, start: int
) -> None:
    """Who built an arm, and who may hold, or be holding back, its open card."""
    seven = 1 << seven_of(arm)
    depth = count(arm_bits(view.table, arm))
    if not view.table & seven:
        tip, wanted, since = 0, seven, view.table
    else:
        tip = 1 << arm_card(arm, depth)
        wanted = 1 << arm_card(arm, depth + 1) if depth < ARM_LENGTH else 0
        since = laid_after[arm_card(arm, depth)]
    hidden = wanted & ~view.hand
    room = 0
    for seat in range(1, view.players):
        room += 0 if view.ruled_out[seat] & hidden else view.sizes[seat]

    out[start] = view.laid[0] & tip != 0
    out[start + 1] = view.laid[0] & seven != 0
    out[start + 2] = count(since) / (4 * view.players) if wanted else 0
    out[start + 3] = count(since) < view.players and wanted != 0
    for rank in range(view.players - 1):
        seat, at = rivals[rank], start + 4 + rank * _PER_ARM_AND_RIVAL
        laid = view.laid[seat]
        may_hold = hidden != 0 and not view.ruled_out[seat] & hidden
        out[at] = laid & tip != 0
        out[at + 1] = laid & seven != 0
        out[at + 2] = count(arm_bits(laid, arm)) / 2
        out[at + 3] = latest[seat] & seven != 0 or arm_bits(latest[seat], arm) != 0
        out[at + 4] = view.sizes[seat] / max(room, 1) if may_hold else 0
        out[at + 5] = 1 / (1 + count(laid & since)) if may_hold else 0
