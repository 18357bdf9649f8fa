"""Clues to the rivals' hands: what each chose to lay, and what it chose that over.

A rival *declined* a card on a turn if the card was open, the rival laid another, and it has since
laid that card itself. Two measures say how much a card is worth to the hand that holds it:

    reach   how far from the seven the hand's farthest card on that arm is
    gaps    how many cards of other hands lie between the card and that farthest one

Players lay first what is worth most, so a choice bounds the worth of one card by that of another.
Most programs break ties toward the lowest card, which tightens the bound on the reach by one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...rules.bits import ARM_LENGTH, ARMS, arm_bits, arm_card, count, lowest, seven_of
from ...rules.cards import SEVENS
from ...rules.core import open_cards
from ...rules.observations import HAND, LAID_BY, LAID_WHEN, RULED_OUT, TABLE
from ...support.compiled import Floats, Ints, Row, Rows, inlined, kernel
from .arms import ARMS_OF_CARD
from .feature import RIVALS, Feature, Level
from .lookup_rows import smallest_rival_hand

if TYPE_CHECKING:
    from torch import Tensor

    from .observed import Observed

# A move has counts, which are summed over an arm, and then bounds, of which the largest is kept.
_COUNTS, _OF_MOVE = 7, 11
# Where the parts of a rival's clues on an arm start. All its moves there come first.
_LATEST, _ARM, _WANTED, _CLUES = _OF_MOVE, 2 * _OF_MOVE, 2 * _OF_MOVE + 8, 2 * _OF_MOVE + 15
_OF_RIVAL = 12
# What is noted of each card that a rival has laid or may hold. A *doubt* grows as the cards that
# were preferred to it are worth less.
_WAITED, _REACH_DOUBT, _GAPS_DOUBT, _REACH, _GAPS, _NOTES = range(6)

_FARTHEST = np.array([bits.bit_length() for bits in range(64)])
_CARDS = np.arange(52)
_DISTANCES = np.abs(_CARDS % 13 - 6)
# [2, card, other]: whether the other lies behind the card, on the first or second of its arms.
_BEHIND = (ARMS_OF_CARD.T[:, :, None] == ARMS_OF_CARD[:, 0]) & (_DISTANCES[:, None] < _DISTANCES)


@kernel
def _read_clues(views: Rows) -> Floats:
    clues = np.zeros((len(views), RIVALS, ARMS, _CLUES), np.float32)
    opened, notes = np.empty(52, np.int64), np.empty((_NOTES, 52), np.int64)
    move = np.empty(_OF_MOVE, np.float32)
    for i in range(len(views)):
        view, table, runs = views[i], 0, 0
        for place in range(count(view.table)):
            opened[place] = open_cards(runs, 0)
            table |= 1 << view.order[place] + 0  # As a signed number, like the masks.
            while open_cards(runs, SEVENS) & table:
                runs |= open_cards(runs, SEVENS) & table
        for seat in range(1, view.players):
            if view.sizes[seat]:
                _start_notes(view.laid[seat], open_cards(runs, SEVENS), notes)
                latest = _read_moves(view, seat, opened, notes, move, clues[i, seat - 1])
                _read_arms(view, seat, latest, notes, clues[i, seat - 1])
    return clues.reshape(len(views), RIVALS * ARMS * _CLUES)


@inlined
def _may_hold(view: Row, seat: int) -> int:
    cards: int = view.rules.deck & ~view.hand & ~view.table & ~view.ruled_out[seat]
    return cards


@inlined
def _worth(hand: int, card: int) -> tuple[int, int]:
    """A card's reach and gaps. For a seven, each is the larger of its two arms'."""
    reach = gaps = 0
    for side in range(2):
        held = arm_bits(hand, ARMS_OF_CARD[card, side])
        behind = held >> _DISTANCES[card]
        reach, gaps = max(reach, _FARTHEST[held]), max(gaps, _FARTHEST[behind] - count(behind))
    return reach, gaps


@inlined
def _start_notes(laid: int, now_open: int, notes: Ints) -> None:
    left = laid | now_open
    while left:
        card = lowest(left)
        left &= left - 1
        notes[_WAITED, card] = notes[_REACH_DOUBT, card] = notes[_GAPS_DOUBT, card] = 0
        notes[_REACH, card], notes[_GAPS, card] = _worth(laid, card)


@inlined
def _read_moves(view: Row, seat: int, opened: Ints, notes: Ints, move: Floats, out: Floats) -> int:
    """Go through a rival's moves in their order, and return the latest as a mask."""
    laid, may_hold, moves, latest = view.laid[seat], _may_hold(view, seat), 0, 0
    for place in range(count(view.table)):
        card = view.order[place] + 0
        if not laid >> card & 1:
            continue
        latest = 1 << card
        declined, unsure = opened[place] & laid & ~latest, opened[place] & may_hold
        # The most that the card can have been worth, and the least that those declined were.
        most_reach = _worth(laid | may_hold, card)[0]
        most_gaps = max(most_reach - _DISTANCES[card] - 1, 0)
        reach = gaps = 0
        left = declined | unsure
        while left:
            other = lowest(left)
            left &= left - 1
            tie, known = int(other < card), declined >> other & 1
            notes[_WAITED, other] += 1
            notes[_REACH_DOUBT, other] = max(notes[_REACH_DOUBT, other], 7 - most_reach + tie)
            notes[_GAPS_DOUBT, other] = max(notes[_GAPS_DOUBT, other], 4 - most_gaps)
            reach = max(reach, known * (notes[_REACH, other] + tie))
            gaps = max(gaps, known * notes[_GAPS, other])
        move[0] = notes[_WAITED, card] / 4
        move[1] = (notes[_WAITED, card] == 0) / 2
        move[2] = count(declined) / 2
        move[3] = count(declined & latest - 1) / 2
        move[4] = count(unsure) / 4
        move[5] = reach > most_reach  # It cannot have chosen by the reach,
        move[6] = gaps > most_gaps  # or by the gaps.
        move[7] = reach / 4
        move[8] = gaps / 2
        move[9] = notes[_REACH_DOUBT, card] / 4
        move[10] = notes[_GAPS_DOUBT, card] / 4
        for arm in range(ARMS_OF_CARD[card, 0], ARMS_OF_CARD[card, 1] + 1):
            for k in range(_OF_MOVE):
                out[arm, k] = out[arm, k] + move[k] if k < _COUNTS else max(out[arm, k], move[k])
                out[arm, _LATEST + k] = move[k]
            out[arm, _ARM] += moves < 2
        moves += 1
    return latest


@inlined
def _read_arms(view: Row, seat: int, latest: int, notes: Ints, out: Floats) -> None:
    """What a rival has laid on each arm, and what tells whether it holds the arm's open card."""
    laid, may_hold = view.laid[seat], _may_hold(view, seat)
    for arm in range(ARMS):
        seven, depth = seven_of(arm), lowest(~arm_bits(view.table, arm))
        out[arm, _ARM + 1] = laid >> seven & 1
        out[arm, _ARM + 2] = count(arm_bits(laid, arm)) / 2
        out[arm, _ARM + 3] = laid >> arm_card(arm, depth) & 1
        out[arm, _ARM + 4] = _FARTHEST[arm_bits(laid, arm)] / 4
        out[arm, _ARM + 5] = count(arm_bits(may_hold, arm)) / 4
        out[arm, _ARM + 6] = latest >> seven & 1 != 0 or arm_bits(latest, arm) != 0
        out[arm, _ARM + 7] = (arm - 3.5) / 2  # Who wins a tie.
        card = arm_card(arm, min(depth + 1, ARM_LENGTH)) if view.table >> seven & 1 else seven
        out[arm, _WANTED] = view.ruled_out[seat] >> card & 1
        if may_hold >> card & 1:
            room = 0
            for rival in range(1, view.players):
                room += 0 if view.ruled_out[rival] >> card & 1 else view.sizes[rival]
            out[arm, _WANTED + 1] = 1
            out[arm, _WANTED + 2] = 2 * view.sizes[seat] / room
            out[arm, _WANTED + 3] = notes[_WAITED, card] / 4
            out[arm, _WANTED + 4] = notes[_WAITED, card] == 0
            out[arm, _WANTED + 5] = notes[_REACH_DOUBT, card] / 4
            out[arm, _WANTED + 6] = notes[_GAPS_DOUBT, card] / 4


def _compute_clues(seen: Observed) -> Tensor:
    laid = (seen.by_seat(LAID_BY) * seen.is_rival[:, :, None])[:, 1:]
    ruled_out = (seen.by_seat(RULED_OUT) * seen.is_rival[:, :, None])[:, 1:]
    hidden = seen.constant(seen.rules.deck >> _CARDS & 1) - seen.cards(HAND) - seen.cards(TABLE)
    may_hold = hidden[:, None] * seen.is_rival[:, 1:, None] * (1 - ruled_out)
    when = (seen.cards(LAID_WHEN) * 52).round()
    moves, passed_over = _compute_moves(seen, laid, may_hold, when)

    # The axes are [N, rival, arm, distance], with one more before the arm for several numbers.
    own, distances = seen.on_arms(laid), seen.constant(np.arange(ARM_LENGTH + 1))
    farthest = (own * distances).amax(3)
    of_moves = seen.on_arms(moves.transpose(-1, -2))[:, None] * own[:, :, None]
    of_latest = of_moves * (distances == farthest[..., None])[:, :, None]
    earlier = laid @ (when[:, :, None] < when[:, None]).float()
    latest = laid * (earlier + 1 == laid.sum(2, keepdim=True))

    holds = seen.may_hold[:, 1:]
    room = holds * seen.sizes[:, 1:, None]
    # [N, rival, move, arm]: the rival's moves in which it may have declined the arm's open card.
    waits, reach_doubts, gaps_doubts = (
        (seen.on_arms(each) * seen.wanted[:, None]).sum(3)[:, None] * laid[..., None]
        for each in passed_over
    )
    of_arms = [
        seen.on_arms(laid * (earlier < 2)).sum(3),
        own[..., 0],
        own[..., 1:].sum(3) / 2,
        (own * seen.tips[:, None]).sum(3),
        farthest / 4,
        seen.on_arms(may_hold)[..., 1:].sum(3) / 4,
        seen.on_arms(latest).sum(3),
        seen.is_rival[:, 1:, None] * seen.constant((np.arange(ARMS) - 3.5) / 2),
        (seen.on_arms(ruled_out) * seen.wanted[:, None]).sum(3),
        holds,
        2 * room / room.sum(1, keepdim=True).clamp(min=1),
        holds * waits.sum(2) / 4,
        holds * (waits.sum(2) == 0),
        holds * reach_doubts.amax(2) / 4,
        holds * gaps_doubts.amax(2) / 4,
    ]
    parts = of_moves[:, :, :_COUNTS].sum(4), of_moves[:, :, _COUNTS:].amax(4), of_latest.sum(4)
    return seen.cat([*(part.transpose(-1, -2) for part in parts), seen.stack(of_arms)])


def _compute_worth(seen: Observed, hands: Tensor, laid: Tensor) -> tuple[Tensor, Tensor]:
    """[N, 52]: `_worth` of each card that a rival has `laid`, given those rivals' `hands`."""
    farthest = (seen.on_arms(hands) * seen.constant(np.arange(ARM_LENGTH + 1))).amax(3)
    reaches = farthest[..., seen.constant(ARMS_OF_CARD).long()]
    behind = seen.stack([hands @ seen.constant(side.T) for side in _BEHIND])
    gaps = (reaches - seen.constant(_DISTANCES)[:, None] - behind).clamp(min=0)
    return (reaches.amax(3) * laid).sum(1), (gaps.amax(3) * laid).sum(1)


def _compute_moves(
    seen: Observed, laid: Tensor, may_hold: Tensor, when: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """[N, 52, numbers] for the move that laid each card, and three of [N, move, other card]:
    whether the other stayed open, and the two doubts that this cast on it."""
    due = when + 99 * (when == 0)
    opened = (due[:, :, None] * seen.constant(_BEHIND.any(axis=0))).amax(1).clamp(min=1)
    stayed = ((opened[:, None] < when[:, :, None]) & (due[:, None] > when[:, :, None])).float()
    declined, unsure = (
        stayed * (laid.transpose(-1, -2) @ laid),
        stayed * (laid.transpose(-1, -2) @ may_hold),
    )
    tie = seen.constant(_CARDS[:, None] > _CARDS)

    most_reach = _compute_worth(seen, laid + may_hold, laid)[0]
    most_gaps = (most_reach - seen.constant(_DISTANCES) - 1).clamp(min=0)
    seen_reach, seen_gaps = _compute_worth(seen, laid, laid)
    reach = (declined * (seen_reach[:, None] + tie)).amax(2)
    gaps = (declined * seen_gaps[:, None]).amax(2)
    reach_doubts = stayed * (7 - most_reach[:, :, None] + tie)
    gaps_doubts = stayed * (4 - most_gaps[:, :, None]).clamp(min=0)
    moves = [
        declined.sum(1) / 4,
        (declined.sum(1) == 0) / 2,
        declined.sum(2) / 2,
        (declined * tie).sum(2) / 2,
        unsure.sum(2) / 4,
        reach > most_reach,
        gaps > most_gaps,
        reach / 4,
        gaps / 2,
        (declined * reach_doubts).amax(1) / 4,
        (declined * gaps_doubts).amax(1) / 4,
    ]
    return seen.stack(moves), [stayed, reach_doubts, gaps_doubts]


@kernel
def _read_rivals(views: Rows) -> Floats:
    rivals = np.zeros((len(views), RIVALS, _OF_RIVAL), np.float32)
    for i in range(len(views)):
        view, fewest, playing = views[i], smallest_rival_hand(views[i]), 0
        for seat in range(1, view.players):
            playing += view.sizes[seat] > 0
        for seat in range(1, view.players):
            size, out = view.sizes[seat], rivals[i, seat - 1]
            if size:
                out[0] = 2 / playing
                out[1] = size / 8
                out[2] = 1 / size
                out[3] = (size - view.sizes[0]) / 2
                out[4] = size < view.sizes[0]
                out[5] = size > view.sizes[0]
                out[6] = size == fewest
                out[7] = seat == 1
                out[8] = seat == view.players - 1
                out[9] = seat / view.players
                out[10] = view.passes_left[seat] / 3
                out[11] = view.passes_left[seat] == 1
    return rivals.reshape(len(views), RIVALS * _OF_RIVAL)


def _compute_rivals(seen: Observed) -> Tensor:
    sizes, own, seats = seen.sizes[:, 1:], seen.sizes[:, :1], seen.seats[1:]
    playing, passes_left = seen.is_rival[:, 1:], seen.passes_left[:, 1:]
    numbers = [
        2 / playing.sum(1, keepdim=True).clamp(min=1),
        sizes / 8,
        1 / sizes.clamp(min=1),
        (sizes - own) / 2,
        sizes < own,
        sizes > own,
        sizes == (sizes + 52 * (1 - playing)).amin(1, keepdim=True),
        seats == 1,
        seats == seen.players - 1,
        seats / seen.players.clamp(min=1),
        passes_left / 3,
        passes_left == 1,
    ]
    return seen.stack(numbers) * playing[:, :, None]


RIVAL_CLUES = Feature("rival clues", Level.RIVAL_ARM, _CLUES, _read_clues, _compute_clues)
RIVAL_STATES = Feature("rival states", Level.RIVAL, _OF_RIVAL, _read_rivals, _compute_rivals)
"""The first number is the rival's weight in sums over the rivals: 0 for a seat without cards."""
