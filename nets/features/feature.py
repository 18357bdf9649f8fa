"""What a feature is, and the levels that features and a network's values lie on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...rules.bits import ARMS
from ...rules.core import MAX_PLAYERS
from ...support.compiled import Ints, Rows

if TYPE_CHECKING:
    from torch import Tensor

    from .observed import Observed

RIVALS = MAX_PLAYERS - 1
# A seven lies on both arms of its suit, and any other card counts its own arm twice. So twelve
# pairs of arms stand for the 52 cards.
PAIRS = np.array([[2 * suit + (n > 1), 2 * suit + (n > 0)] for suit in range(4) for n in range(3)])
PAIR_OF_CARD = np.arange(len(PAIRS)).repeat([6, 1, 6] * 4)


class Level(IntEnum):
    """What there is a vector for."""

    POSITION = 0
    SUIT = 1
    ARM = 2
    CARD = 3
    RIVAL = 4
    """Each other seat, in turn order. A seat that is empty must have no effect on the scores."""
    RIVAL_ARM = 5


# The members of a level in one position, as rivals by parts of the table. Cards vary in number.
GRIDS = {
    Level.POSITION: (1, 1),
    Level.SUIT: (1, 4),
    Level.ARM: (1, ARMS),
    Level.RIVAL: (RIVALS, 1),
    Level.RIVAL_ARM: (RIVALS, ARMS),
}
MEMBERS = {level: rivals * parts for level, (rivals, parts) in GRIDS.items()}


@dataclass(frozen=True)
class Feature:
    """Numbers that describe each member of a level. All of them follow from the observation."""

    name: str
    level: Level
    width: int
    read: Callable[[Rows], NDArray[Any]]
    """float32[N, members x width], or int64 if the numbers are whole, from the rows of N views."""
    compute: Callable[[Observed], Tensor]
    """float32[N, ...]: the same numbers from observations, in torch's operations."""
    limit: int = 0
    """For whole numbers, which name a table's rows: the number that they stay under."""


def by_rival(level: Level) -> bool:
    """Whether a level has members for each rival."""
    return level in (Level.RIVAL, Level.RIVAL_ARM)


def grid(level: Level, rivals: int) -> tuple[int, int]:
    """A level's entry in `GRIDS`, if only the first `rivals` are counted."""
    return rivals if by_rival(level) else 1, GRIDS[level][1]


def members(level: Level, rivals: int) -> int:
    """How many members that grid has."""
    return prod(grid(level, rivals))


@cache
def links(source: Level, target: Level, rivals: int = RIVALS) -> Ints:
    """[members of target, k]: the members of `source` that belong to each, in one position.

    The members of the cards' level are `PAIRS`.
    """
    if target == Level.CARD:
        return PAIRS if source == Level.ARM else PAIRS[:, :1] * MEMBERS[source] // ARMS

    def along(sources: int, targets: int) -> Ints:
        return np.arange(sources).repeat(max(targets // sources, 1)).reshape(targets, -1)

    seats, parts = map(along, grid(source, rivals), grid(target, rivals))
    linked = seats[:, None, :, None] * GRIDS[source][1] + parts[:, None]
    return np.asarray(linked.reshape(members(target, rivals), -1))
