"""Features of the other seats: where they stand, and under the history view what they have done.

Rivals are the other seats that still play. They are listed smallest hand first, so that a weight
keeps its meaning at every table size.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...rules.bits import ARM_LENGTH, ARMS, arm_bits, arm_card, count, lowest, seven_of
from ...rules.core import MAX_PLAYERS, MIN_PLAYERS
from ...rules.observations import LAID_BY, LAID_WHEN, RULED_OUT
from ...support.compiled import Floats, Ints, Row, Rows, inlined, kernel
from .feature import RIVALS, Feature, Level

if TYPE_CHECKING:
    from torch import Tensor

    from .observed import Observed

# Passes left are told apart up to this many.
MANY_PASSES = 4

_PER_RIVAL = 7
_PER_ARM_AND_RIVAL = 6
_SEATS_WIDTH = 6 + RIVALS * _PER_RIVAL
_PAST_WIDTH = 4 + RIVALS * _PER_ARM_AND_RIVAL
# Where the parts of the standing start: see `_read_standing`.
_RIVALS_PASSES = MANY_PASSES + 1
_RIVAL_COUNT = 2 * _RIVALS_PASSES
_OWN = _RIVAL_COUNT + RIVALS
_EACH_RIVAL = _OWN + 4
_STANDING_WIDTH = _EACH_RIVAL + RIVALS * _PER_RIVAL


@inlined
def _rank_rivals(view: Row, rivals: Ints) -> int:
    """List the rivals, and tell how many there are. Among equals, the sooner to play is first."""
    listed = 0
    for seat in range(1, view.players):
        if view.sizes[seat]:
            place = listed
            while place and view.sizes[rivals[place - 1]] > view.sizes[seat]:
                rivals[place] = rivals[place - 1]
                place -= 1
            rivals[place] = seat
            listed += 1
    return listed


def _ranking(seen: Observed) -> Tensor:
    """[N, 6, 7]: `_rank_rivals`, as a flag for the seat that has each rank."""
    rival, key = seen.is_rival[:, None], seen.sizes * MAX_PLAYERS + seen.seats
    ranks = ((key[:, None] < key[:, :, None]) * rival).sum(2)
    return (ranks[:, None] == seen.seats[:RIVALS, None]) * rival


@inlined
def _write_rival(view: Row, seat: int, out: Floats, at: int) -> None:
    """Four numbers: a rival's hand size, in three ways, and where it sits."""
    out[at] = view.sizes[seat] / 8
    out[at + 1] = 1 / view.sizes[seat]
    out[at + 2] = (view.sizes[seat] - view.sizes[0]) / 2
    out[at + 3] = seat / view.players


def _rivals(seen: Observed, *more: Tensor) -> Tensor:
    """[N, 6 x 7]: for each rival by rank, the numbers of `_write_rival` and three more."""
    sizes = seen.sizes
    own = [sizes / 8, 1 / sizes.clamp(min=1), (sizes - sizes[:, :1]) / 2]
    return (
        _ranking(seen) @ seen.stack([*own, seen.seats / seen.players.clamp(min=1), *more])
    ).flatten(1)


@kernel
def _read_standing(views: Rows) -> Floats:
    """Own passes left, one-hot; how many rivals have each number left; how many rivals there are,
    one-hot; four numbers for the viewer; and each rival's hand size and passes left."""
    features = np.zeros((len(views), _STANDING_WIDTH), np.float32)
    rivals = np.empty(RIVALS, np.int64)
    for i in range(len(views)):
        view, out = views[i], features[i]
        listed = _rank_rivals(view, rivals)
        out[min(view.passes_left[0], MANY_PASSES)] = 1
        out[_RIVAL_COUNT + max(listed - 1, 0)] = 1
        out[_OWN] = view.sizes[0] / 8
        out[_OWN + 1] = 1 / max(view.sizes[0], 1)
        out[_OWN + 2] = view.passes_left[0] / 3
        for seat in range(view.players):
            out[_OWN + 3] += view.places[seat] == 1
        for rank in range(listed):
            seat, at = rivals[rank], _EACH_RIVAL + rank * _PER_RIVAL
            passes = view.passes_left[seat]
            out[_RIVALS_PASSES + min(passes, MANY_PASSES)] += 1
            _write_rival(view, seat, out, at)
            out[at + 4] = passes / 3
            out[at + 5] = passes == 0
            out[at + 6] = passes == 1
    return features


def _compute_standing(seen: Observed) -> Tensor:
    passes, size, rival = seen.passes_left, seen.sizes[:, :1], seen.is_rival
    one_hot = passes.clamp(max=MANY_PASSES)[:, :, None] == seen.seats[: MANY_PASSES + 1]
    parts = [
        one_hot[:, 0],
        (one_hot * rival[:, :, None]).sum(1),
        rival.sum(1, keepdim=True).clamp(min=1) == seen.seats[1:],
        *(size / 8, 1 / size.clamp(min=1), passes[:, :1] / 3),
        (seen.places == 1).float().sum(1, keepdim=True),
        _rivals(seen, passes / 3, passes == 0, passes == 1),
    ]
    return seen.cat(parts)


@kernel
def _read_seats(views: Rows) -> Floats:
    """The table's size, one-hot; the own hand's; and each rival's, with the cards it lacks."""
    features = np.zeros((len(views), _SEATS_WIDTH), np.float32)
    rivals = np.empty(RIVALS, np.int64)
    for i in range(len(views)):
        view, out = views[i], features[i]
        out[max(view.players - MIN_PLAYERS, 0)] = 1
        out[5] = view.sizes[0] / 8
        for rank in range(_rank_rivals(view, rivals)):
            seat, at = rivals[rank], 6 + rank * _PER_RIVAL
            _write_rival(view, seat, out, at)
            out[at + 4] = seat == 1
            out[at + 5] = seat == view.players - 1
            out[at + 6] = count(view.ruled_out[seat]) / 3
    return features


def _compute_seats(seen: Observed) -> Tensor:
    follows, precedes = seen.seats == 1, seen.seats + 1 == seen.players
    rivals = _rivals(seen, follows, precedes, seen.by_seat(RULED_OUT).sum(2) / 3)
    table_size = seen.players == seen.seats[MIN_PLAYERS - 1 :] + 1
    return seen.cat([table_size, seen.sizes[:, :1] / 8, rivals])


@kernel
def _read_arm_pasts(views: Rows) -> Floats:
    """For each arm: who built it, and who may hold, or be holding back, its open card."""
    features = np.zeros((len(views), ARMS * _PAST_WIDTH), np.float32)
    rivals = np.empty(RIVALS, np.int64)
    latest = np.empty(MAX_PLAYERS, np.int64)
    laid_after = np.empty(52, np.int64)
    for i in range(len(views)):
        view, out = views[i], features[i]
        listed = _rank_rivals(view, rivals)
        _trace(view, latest, laid_after)
        for arm in range(ARMS):
            _write_past(view, arm, rivals, listed, latest, laid_after, out)
    return features


@inlined
def _trace(view: Row, latest: Ints, laid_after: Ints) -> None:
    """Find each seat's latest card, as a mask, and for each laid card those laid after it."""
    for seat in range(view.players):
        latest[seat] = 0
    later = settled = 0  # The second holds all the cards of the seats whose latest is found.
    for place in range(count(view.table) - 1, -1, -1):
        card = view.order[place] + 0  # As a signed number, which shifts as the masks do.
        laid_after[card] = later
        if not settled >> card & 1:
            for seat in range(view.players):
                if view.laid[seat] >> card & 1:
                    latest[seat], settled = 1 << card, settled | view.laid[seat]
        later |= 1 << card


@inlined
def _write_past(
    view: Row, arm: int, rivals: Ints, listed: int, latest: Ints, laid_after: Ints, out: Floats
) -> None:
    seven, start = 1 << seven_of(arm), arm * _PAST_WIDTH
    depth = lowest(~arm_bits(view.table, arm))
    if not view.table & seven:
        tip, wanted, since = 0, seven, view.table
    else:
        tip = 1 << arm_card(arm, depth)
        wanted = 1 << arm_card(arm, depth + 1) if depth < ARM_LENGTH else 0
        since = laid_after[arm_card(arm, depth)]
    wanted &= view.rules.deck
    hidden = wanted & ~view.hand
    room = 0
    for seat in range(1, view.players):
        room += 0 if view.ruled_out[seat] & hidden else view.sizes[seat]

    out[start] = view.laid[0] & tip != 0
    out[start + 1] = view.laid[0] & seven != 0
    out[start + 2] = count(since) / (4 * view.players) if wanted else 0
    out[start + 3] = count(since) < view.players and wanted != 0
    for rank in range(listed):
        seat, at = rivals[rank], start + 4 + rank * _PER_ARM_AND_RIVAL
        laid = view.laid[seat]
        may_hold = hidden != 0 and not view.ruled_out[seat] & hidden
        out[at] = laid & tip != 0
        out[at + 1] = laid & seven != 0
        out[at + 2] = count(arm_bits(laid, arm)) / 2
        out[at + 3] = latest[seat] & seven != 0 or arm_bits(latest[seat], arm) != 0
        out[at + 4] = view.sizes[seat] / max(room, 1) if may_hold else 0
        out[at + 5] = 1 / (1 + count(laid & since)) if may_hold else 0


def _compute_arm_pasts(seen: Observed) -> Tensor:
    when, laid = seen.cards(LAID_WHEN), seen.by_seat(LAID_BY)
    when_on_arms, laid_on_arms = seen.on_arms(when), seen.on_arms(laid)
    # [N, 8, 52]: the cards that came after each arm's tip.
    since = (when[:, None] > (seen.tips * when_on_arms).sum(2, keepdim=True)).float()
    waited, growing = since.sum(2), seen.wanted.sum(2)

    # These are [N, 7, 8]: by seat and arm.
    laid_tip, laid_seven = (laid_on_arms * seen.tips[:, None]).sum(3), laid_on_arms[:, :, :, 0]
    latest = (laid * when[:, None]).amax(2)[:, :, None, None]
    may_hold = seen.may_hold
    room = may_hold * seen.sizes[:, :, None]
    by_seat = [
        *(laid_tip, laid_seven, (laid_on_arms.sum(3) - laid_seven) / 2),
        (laid_on_arms * (when_on_arms[:, None] == latest)).sum(3),
        room / room.sum(1, keepdim=True).clamp(min=1),
        may_hold / (1 + laid @ since.transpose(1, 2)),
    ]
    ranked = _ranking(seen) @ seen.stack(by_seat).reshape(-1, MAX_PLAYERS, ARMS * len(by_seat))
    by_arm = ranked.reshape(-1, RIVALS, ARMS, _PER_ARM_AND_RIVAL).transpose(1, 2)
    own = [
        *(laid_tip[:, 0], laid_seven[:, 0]),
        growing * waited / (4 * seen.players.clamp(min=1)),
        growing * (waited < seen.players),
    ]
    return seen.cat([seen.stack(own), by_arm.reshape(-1, ARMS, RIVALS * _PER_ARM_AND_RIVAL)])


STANDING = Feature("standing", Level.POSITION, _STANDING_WIDTH, _read_standing, _compute_standing)
SEATS = Feature("seats", Level.POSITION, _SEATS_WIDTH, _read_seats, _compute_seats)
ARM_PASTS = Feature("arm past", Level.ARM, _PAST_WIDTH, _read_arm_pasts, _compute_arm_pasts)
