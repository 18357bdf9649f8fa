"""A kind's graph over the names of its weights, so that torch need not build it for every batch."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..features.feature import Level
from ..kinds.architecture import Kind
from .operations import Add, Dense, Gather, Graph, Lookup, Numbers, Value


@dataclass(frozen=True)
class Named:
    """A stand-in for a weight, which notes how it is sliced and transposed."""

    name: str
    whole: tuple[int, ...]
    """The weight's own shape."""
    steps: tuple[Any, ...] = ()

    def of(self, weight: Numbers) -> Numbers:
        """What it stands for."""
        for step in self.steps:
            weight = (
                weight.T if step == "T" else weight.flatten() if step == "flat" else weight[step]
            )
        return weight

    def __getitem__(self, step: Any) -> Named:
        return Named(self.name, self.whole, (*self.steps, step))

    def flatten(self) -> Named:
        return self["flat"]

    @property
    def T(self) -> Named:
        return self["T"]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.of(np.broadcast_to(False, self.whole)).shape)


@dataclass(frozen=True)
class Outline:
    """A graph whose weights are `Named`."""

    values: list[Value]
    """Each after its operands. They come first, so that a copy needs no deep recursion."""
    graph: Graph
    spare: set[Value]
    """The values that are new tensors and used once, and so may be overwritten."""


def outline_of(kind: Kind) -> Outline:
    """The outline of a kind that has a graph."""
    graph = kind.graph({name: Named(name, shape) for name, shape in kind.shapes().items()})
    assert graph is not None
    values = graph.values()
    uses = Counter([*graph.outputs, *(x for value in values for x in value.operands)])
    new = (
        x
        for x in values
        if isinstance(x, Lookup | Dense | Add) or (isinstance(x, Gather) and x.level == Level.CARD)
    )
    return Outline(values, graph, {x for x in new if uses[x] == 1})
