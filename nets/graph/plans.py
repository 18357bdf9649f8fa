"""A kind's graph over the names of its weights, so that torch need not build it for every batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

import numpy as np

from ..features.feature import Level
from ..kinds.architecture import Kind
from .operations import Add, Dense, Gather, Graph, Lookup, Numbers, Value


@dataclass(frozen=True)
class Named:
    """A stand-in for a weight, which notes how it is sliced and transposed."""

    shape: tuple[int, ...]
    steps: tuple[Callable[[Any], Any], ...]

    def among(self, weights: Mapping[str, Numbers]) -> Numbers:
        """What it stands for."""
        found = weights
        for step in self.steps:
            found = step(found)
        return found

    @property
    def T(self) -> Named:
        return self._then(attrgetter("T"))

    def __getitem__(self, index: Any) -> Named:
        return self._then(itemgetter(index))

    def reshape(self, *shape: int) -> Named:
        return self._then(methodcaller("reshape", *shape))

    def _then(self, step: Callable[[Any], Any]) -> Named:
        return Named(step(np.broadcast_to(0, self.shape)).shape, (*self.steps, step))


@dataclass(frozen=True)
class Plan:
    """A graph whose weights are `Named`."""

    values: list[Value]
    """Each after its operands. They come first, so that copying a plan needs no deep recursion."""
    graph: Graph
    spare: set[Value]
    """The values that are new tensors and used once, and so may be overwritten."""


def plan_of(kind: Kind) -> Plan:
    """The plan of a kind that has a graph."""
    graph = kind.graph({n: Named(shape, (itemgetter(n),)) for n, shape in kind.shapes().items()})
    assert graph is not None
    values = graph.values()
    uses = Counter([*graph.outputs, *(x for value in values for x in value.operands)])
    new = (
        x
        for x in values
        if isinstance(x, Lookup | Dense | Add) or (isinstance(x, Gather) and x.level == Level.CARD)
    )
    return Plan(values, graph, {x for x in new if uses[x] == 1 and not x.label})
