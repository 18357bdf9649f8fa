"""A network as a graph of typed operations, which torch, the runtime and the exports all follow.

A value is a vector for each position, suit, arm, rival or playable card: that is its `level`.
Each operation checks its operands' levels and widths, and raises ValueError if they do not fit.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...rules.cards import ACTIONS
from ..features.feature import GRIDS, Feature, Level, by_rival

# A NumPy array, or a stand-in for a tensor. A graph may only slice and transpose it.
Numbers = Any

ACTIVATIONS = ("relu", "tanh", "sigmoid", "silu", "elu", "softplus", "gelu")


class Value:
    """The result of an operation."""

    label = ""
    """Its name in exported source."""

    def __init__(self, level: Level, width: int, *operands: Value) -> None:
        self.level, self.width, self.operands = level, int(width), operands

    def __add__(self, other: Value) -> Value:
        return Add(*_on_one_level(self, other))

    def __mul__(self, other: Value) -> Value:
        return Multiply(*_on_one_level(self, other))

    def called(self, label: str) -> Self:
        """The same value, with a name for exported source."""
        self.label = label
        return self


class Read(Value):
    """A feature's numbers."""

    def __init__(self, feature: Feature) -> None:
        super().__init__(feature.level, feature.width)
        self.feature = feature


class Lookup(Value):
    """The sum of the rows of a table that a feature's whole numbers name."""

    def __init__(self, name: str, table: Numbers, feature: Feature) -> None:
        _require(0 < feature.limit <= table.shape[0], f"{name} has a row for each {feature.name}")
        super().__init__(feature.level, table.shape[1])
        self.name, self.table, self.feature = name, table, feature


class Constant(Value):
    """The same vector in every position."""

    def __init__(self, name: str, vector: Numbers) -> None:
        self.name, self.vector = name, vector.flatten()
        super().__init__(Level.POSITION, self.vector.shape[0])


class Dense(Value):
    """`x @ matrix + bias`."""

    def __init__(self, name: str, x: Value, matrix: Numbers, bias: Numbers = None) -> None:
        _require(matrix.shape[:-1] == (x.width,), f"{name} takes {x.width} numbers")
        super().__init__(x.level, matrix.shape[1], x)
        self.name, self.matrix, self.has_bias = name, matrix, bias is not None
        self.bias = np.zeros(self.width, np.float32) if bias is None else bias
        _require(self.bias.shape == (self.width,), f"{name} has a bias for each output")


class Gather(Value):
    """A value on another level: the sum over whatever belongs to each member of that level.

    A position has four suits, and a suit two arms. A card has one position, one suit and two arms:
    both of its suit's for a seven, and otherwise its own twice. Rivals are summed over, or each
    given a copy, in the same way.
    """

    def __init__(self, x: Value, level: Level) -> None:
        leads = x.level not in (level, Level.CARD) and not (
            by_rival(x.level) and level == Level.CARD
        )
        _require(leads, f"{x.level.name} leads to {level.name}")
        super().__init__(level, x.width, x)


class Add(Value):
    """The sum of two vectors. `a + b` also brings them to one level."""

    def __init__(self, a: Value, b: Value) -> None:
        _require((a.level, a.width) == (b.level, b.width), "the terms of a sum match")
        super().__init__(a.level, a.width, a, b)


class Multiply(Value):
    """The product of two vectors, number by number, or of a vector and one number.

    `a * b` also brings them to one level.
    """

    def __init__(self, a: Value, b: Value) -> None:
        _require(a.level == b.level and b.width in (a.width, 1), "the factors of a product match")
        super().__init__(a.level, a.width, a, b)


class Activate(Value):
    """One of `ACTIVATIONS`, as torch defines it by default, of each number."""

    def __init__(self, function: str, x: Value) -> None:
        _require(function in ACTIVATIONS, f"{function} is an activation")
        super().__init__(x.level, x.width, x)
        self.function = function


class Normalize(Value):
    """A vector less its mean, over the root of its variance plus `epsilon`."""

    def __init__(self, x: Value, epsilon: float) -> None:
        _require(0 < epsilon < 1, "epsilon is small and above 0")
        super().__init__(x.level, x.width, x)
        self.epsilon = float(epsilon)


class Slice(Value):
    """`x[start:stop]`."""

    def __init__(self, x: Value, start: int, stop: int) -> None:
        _require(0 <= start < stop <= x.width, "a slice lies inside its vector")
        super().__init__(x.level, stop - start, x)
        self.start, self.stop = start, stop


class Join(Value):
    """One vector after another."""

    def __init__(self, a: Value, b: Value) -> None:
        _require(a.level == b.level, "joined vectors are on one level")
        super().__init__(a.level, a.width + b.width, a, b)


@dataclass(frozen=True)
class Graph:
    """A whole network."""

    method: str
    """How it works, for the header of an exported bot."""
    scores: Value
    """One number for each card, or the logits of all 53 actions for each position."""
    pass_score: Value | None = None
    """Beside scores by card, one number for each position. Without it a pass scores 0."""

    def __post_init__(self) -> None:
        scores, passing = self.scores, self.pass_score
        shapes = ((Level.CARD, 1), (Level.POSITION, ACTIONS))
        _require((scores.level, scores.width) in shapes, "every action gets one score")
        if passing:
            _require((passing.level, passing.width) == (Level.POSITION, 1), "a pass has one score")

    @property
    def outputs(self) -> list[Value]:
        """The scores, and then that of the pass if there is one."""
        return [self.scores, self.pass_score] if self.pass_score else [self.scores]

    def values(self) -> list[Value]:
        """Every value once, each after its operands."""
        ordered: dict[Value, None] = {}
        waiting = self.outputs[::-1]
        while waiting:
            missing = [each for each in waiting[-1].operands if each not in ordered]
            if missing:
                waiting.append(missing[0])
            else:
                ordered[waiting.pop()] = None
        return list(ordered)


def linear(weights: Mapping[str, Numbers], name: str, x: Value) -> Value:
    """The `torch.nn.Linear` of this name, applied to `x`."""
    return Dense(name, x, weights[f"{name}.weight"].T, weights.get(f"{name}.bias"))


def relu(x: Value) -> Value:
    """Each number, or 0 if that is more."""
    return Activate("relu", x)


def _on_one_level(a: Value, b: Value) -> tuple[Value, Value]:
    """Both values on the coarsest level that is as fine as each of theirs."""
    level = Level.CARD
    if level not in (a.level, b.level):
        rivals, parts = map(max, GRIDS[a.level], GRIDS[b.level])
        level = next(each for each, grid in GRIDS.items() if grid[0] >= rivals and grid[1] >= parts)
    return a if a.level == level else Gather(a, level), b if b.level == level else Gather(b, level)


def _require(holds: bool, claim: str) -> None:
    if not holds:
        raise ValueError(f"the graph needs that {claim}")
