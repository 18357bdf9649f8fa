"""A block of positions as the runtime sees it: which rows of one level belong to another's."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rules.bits import ARMS
from ...rules.cards import PASS
from ...support.compiled import Floats, Ints, Rows
from ..actions import PADDING
from ..features.arms import ARMS_OF_CARD
from ..features.feature import GRIDS, MEMBERS, Feature, Level, links, members

# Positions scored at once: few enough that the values stay in the processor's cache.
BLOCK = 512

_EACH_ROW = np.arange(BLOCK * max(MEMBERS.values())).reshape(-1, 1)


@dataclass(frozen=True)
class Route:
    """Which rows of a source are summed for each member of the last of `levels`."""

    levels: tuple[Level, ...]
    """The source's level, and those that it is gathered to in turn."""
    feature: Feature | None = None
    """For a table, what names its rows."""

    @property
    def rows_summed(self) -> int:
        """How many members of the first level make one of the last."""
        return prod(links(*pair).shape[1] for pair in pairwise(self.levels))


class CardSlots:
    """The M cards in N rows of actions."""

    def __init__(self, actions: Ints) -> None:
        self.passes = actions == PASS
        self.slots = ((actions != PADDING) ^ self.passes).ravel().nonzero()[0]
        """[M]: where each card stands among the flattened actions."""
        self.positions: Ints = self.slots // actions.shape[1]
        self.cards: Ints = actions.take(self.slots)
        first_arms = (ARMS * self.positions).repeat(2).reshape(-1, 2)
        arms = first_arms + ARMS_OF_CARD.take(self.cards, axis=0)
        self.owners: dict[Level, Ints] = {
            Level.POSITION: self.positions.reshape(-1, 1),
            Level.SUIT: (arms[:, 0] >> 1).reshape(-1, 1),
            Level.ARM: arms,
        }
        """[M, k]: each card's position, suit and two arms, counted through all the rows."""


class Block(CardSlots):
    """Up to `BLOCK` positions, their playable cards, and the results of the steps so far."""

    def __init__(self, views: Rows, actions: Ints, rivals: int) -> None:
        super().__init__(actions)
        self.views = views
        self.rivals = rivals
        self.members = {level: each * len(views) for level, each in _members(rivals).items()}
        self.members[Level.CARD] = len(self.cards)
        self.results: list[Floats] = []
        self._words: dict[str, Ints] = {}

    def rows(self, route: Route) -> Ints:
        """[members, k]: the rows to sum."""
        rows = self._words_of(route.feature) if route.feature else None
        for source, target in pairwise(route.levels):
            if target == Level.CARD:
                own = self.owners[source]
            else:
                own = _block_links(source, target, self.rivals)[: self.members[target]]
            if rows is not None:
                own = rows.take(own, axis=0).reshape(len(own), own.shape[1] * rows.shape[1])
            rows = own
        return _EACH_ROW[: self.members[route.levels[0]]] if rows is None else rows

    def read(self, feature: Feature) -> NDArray[Any]:
        """[members, width]: a feature's numbers."""
        used = members(feature.level, self.rivals) * feature.width
        return feature.read(self.views)[:, :used].reshape(-1, feature.width)

    def _words_of(self, feature: Feature) -> Ints:
        if feature.name not in self._words:
            self._words[feature.name] = np.ascontiguousarray(self.read(feature))
        return self._words[feature.name]


@cache
def _members(rivals: int) -> dict[Level, int]:
    return {level: members(level, rivals) for level in GRIDS}


@cache
def _block_links(source: Level, target: Level, rivals: int) -> Ints:
    """`links` for every position of a full block."""
    own = links(source, target, rivals)
    firsts = np.arange(BLOCK) * members(source, rivals)
    return np.asarray((firsts[:, None, None] + own).reshape(-1, own.shape[1]))
