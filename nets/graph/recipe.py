"""What a traced module computes, as plain data that a policy file can hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...support.limits import LAYERS, WIDTH
from .operations import Activate, Constant, Dense, Join, Normalize, Numbers, Slice, Value

# A layer takes several operations: a residual block with layer norm takes ten.
_OPERATIONS_A_LAYER = 16
# Starts the name of a weight that a module works out from its own, as `weight_norm` does.
FOLDED = "folded_by_sevens_"


class Untraceable(Exception):
    """A module does something that the graph has no operation for. The text names it."""


@dataclass(frozen=True)
class Operation:
    """One step of a recipe.

    linear     x; the names of a weight, and of a bias if there is one
    weight     the name of a vector among the weights
    number     that one number
    add, multiply, join    a, b. In the first two, a single number stands for as many as are needed
    sum        x, as a single number
    slice      x; start and stop
    normalize  x; epsilon
    otherwise  x, through the activation of that name
    """

    name: str
    operands: tuple[int, ...] = ()
    """Earlier results: 0 is the observation, and n that of the nth operation."""
    weights: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """Operations that lead from an observation to logits, which are the last one's result."""

    operations: tuple[Operation, ...]
    weights: tuple[tuple[str, tuple[int, ...]], ...]
    """The names and shapes of the module's finite float weights, and of those that are `FOLDED`."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Recipe:
        """The recipe that `dataclasses.asdict` and JSON have stored."""
        LAYERS.check(len(stored["operations"]) / _OPERATIONS_A_LAYER)
        operations = tuple(
            Operation(
                name=str(each["name"]),
                operands=tuple(map(int, each["operands"])),
                weights=tuple(map(str, each["weights"])),
                numbers=tuple(map(float, each["numbers"])),
            )
            for each in stored["operations"]
        )
        weights = tuple((str(name), tuple(map(int, shape))) for name, shape in stored["weights"])
        return cls(operations, weights)

    def graph(self, observation: Value, weights: Mapping[str, Numbers]) -> Value:
        """The logits. Raises ValueError or LookupError for operations that do not fit."""
        values = [observation]
        for number, operation in enumerate(self.operations, 1):
            operands = [values[index] for index in operation.operands]
            arrays = [weights[name] for name in operation.weights]
            values.append(_value(operation, f"layer_{number}", operands, arrays))
            WIDTH.check(values[-1].width)
        return values[-1]


def _value(operation: Operation, name: str, operands: list[Value], arrays: list[Any]) -> Value:
    match operation.name, operands, operation.numbers:
        case "linear", [x], []:
            return Dense(name, x, arrays[0].T, arrays[1] if len(arrays) > 1 else None)
        case "weight", [], []:
            return Constant(name, arrays[0])
        case "number", [], [number] if abs(number) <= np.finfo(np.float32).max:
            return Constant(name, np.array([number], np.float32))
        case "add" | "multiply", [a, b], []:
            a, b = _widened(name, a, b.width), _widened(name, b, a.width)
            return a + b if operation.name == "add" else a * b
        case "join", [a, b], []:
            return Join(a, b)
        case "sum", [x], []:
            return Dense(name, x, np.ones((x.width, 1), np.float32))
        case "slice", [x], [start, stop]:
            return Slice(x, int(start), int(stop))
        case "normalize", [x], [epsilon]:
            return Normalize(x, epsilon)
        case function, [x], []:
            return Activate(function, x)
    raise ValueError(f"the operation {operation.name} is unknown, or has the wrong operands")


def _widened(name: str, x: Value, width: int) -> Value:
    """A single number, repeated. Any other vector stays as it is."""
    if x.width != 1 or width == 1:
        return x
    if isinstance(x, Constant):
        return Constant(name, x.vector[[0] * width])
    return Dense(name, x, np.ones((1, width), np.float32))
