"""The features of the hand and the table: each arm's state, or the observation as it is."""

from __future__ import annotations

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...rules.bits import ARMS
from ...rules.cards import DECK
from ...rules.observations import encode
from ...support.compiled import Ints, Row, Rows, inlined, kernel
from .feature import PAIR_OF_CARD, PAIRS, Feature, Level

if TYPE_CHECKING:
    from torch import Tensor

    from .observed import Observed

ARM_STATES = 256
ARMS_OF_CARD: Ints = PAIRS[PAIR_OF_CARD]


def _every_state() -> NDArray[np.uint8]:
    """[side, gone, held]: `arm_state`, by the seven bits of an arm's cards and its seven."""
    gone, held = np.ogrid[:128, :128]
    states = []
    for seven, inwards in [(6, range(6)), (0, range(6, 0, -1))]:
        bits, marker = np.zeros((128, 128), np.int64), np.ones((128, 1), np.int64)
        for place in inwards:
            to_lay = ~gone >> place & 1
            bits, marker = bits << to_lay | held >> place & to_lay, marker << to_lay
        states.append(bits | np.where(gone >> seven & 1, marker, 128 | (held >> seven & 1) << 6))
    return np.array(states, np.uint8)


_STATES = _every_state()


@inlined
def out_of_play(view: Row) -> int:
    """In a view or a game, the cards that are on the table or not in the deck."""
    cards: int = view.table | DECK ^ view.rules.deck
    return cards


@inlined
def arm_state(hand: int, gone: int, arm: int) -> int:
    """An arm as one hand sees it, as a number under 256. The cards in `gone` are `out_of_play`.

    With the seven down, the state is a 1 followed by a bit for each card still to be laid, set
    if it is held: 1 to 127. Otherwise it is 128, plus 64 if the seven is held, plus those bits.
    """
    first = 13 * (arm >> 1) + 6 * (arm & 1)
    return int(np.int64(_STATES[arm & 1, gone >> first & 127, hand >> first & 127]))


@kernel
def _read_arm_states(views: Rows, high_offset: int) -> Ints:
    states = np.empty((len(views), ARMS), np.int64)
    for i in range(len(views)):
        hand, gone = views[i].hand, out_of_play(views[i])
        for arm in range(ARMS):
            states[i, arm] = arm_state(hand, gone, arm) + (arm & 1) * high_offset
    return states


def _compute_arm_states(seen: Observed, high_offset: int) -> Tensor:
    to_lay = seen.deck - seen.table
    closed, outer = to_lay[:, :, 0], to_lay[:, :, 1:]
    doubled = seen.constant(2).pow(outer.cumsum(2)).round()
    bits = (seen.hand[:, :, 1:] * doubled / 2).sum(2)
    start = (128 + 64 * seen.hand[:, :, 0]).where(closed > 0, doubled[:, :, -1])
    return start + bits + seen.constant(np.arange(ARMS) % 2 * high_offset)


def arm_states(sided: bool) -> Feature:
    """Each arm's `arm_state`. If `sided`, those of high arms are numbered after all the others."""
    offset = ARM_STATES * sided
    return Feature(
        "sided arm state" if sided else "arm state",
        Level.ARM,
        width=1,
        read=partial(_read_arm_states, high_offset=offset),
        compute=partial(_compute_arm_states, high_offset=offset),
        limit=ARM_STATES + offset,
    )


def observation(size: int) -> Feature:
    """The observation itself."""
    read = partial(encode, size=size)
    return Feature("observation", Level.POSITION, size, read, attrgetter("observations"))
