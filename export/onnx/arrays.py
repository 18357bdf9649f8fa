"""ONNX nodes written as array arithmetic. Every array is float32, and a truth is 0 or 1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper


class Array:
    """A tensor in an ONNX graph. Each operation on it adds nodes to that graph."""

    __array_ufunc__ = None  # So that NumPy leaves `constant * array` to this class.

    def __init__(self, graph: onnx.GraphProto, name: str) -> None:
        self.graph, self.name = graph, name

    def node(self, operation: str, *others: Operand, **attributes: Any) -> Array:
        """The result of an ONNX operator on this array and others."""
        inputs = [self.name, *(self.array(other).name for other in others)]
        name = f"sevens.{operation}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operation, inputs, [name], **attributes))
        return Array(self.graph, name)

    def array(self, values: Operand, dtype: type = np.float32) -> Array:
        """Numbers as a constant in the same graph. An `Array` stays as it is."""
        if isinstance(values, Array):
            return values
        name = f"sevens.constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return Array(self.graph, name)

    def __add__(self, other: Operand) -> Array:
        return self.node("Add", other)

    def __sub__(self, other: Operand) -> Array:
        return self.node("Sub", other)

    def __rsub__(self, other: Operand) -> Array:
        return self.array(other) - self

    def __mul__(self, other: Operand) -> Array:
        return self.node("Mul", other)

    def __truediv__(self, other: Operand) -> Array:
        return self.node("Div", other)

    def __rtruediv__(self, other: Operand) -> Array:
        return self.array(other) / self

    def __matmul__(self, other: Operand) -> Array:
        return self.node("MatMul", other)

    def __gt__(self, other: Operand) -> Array:
        return self.node("Greater", other).floats()

    def __lt__(self, other: Operand) -> Array:
        return self.node("Less", other).floats()

    __radd__, __rmul__ = __add__, __mul__

    def equals(self, other: Operand) -> Array:
        """`self == other`."""
        return self.node("Equal", other).floats()

    def floats(self) -> Array:
        """Truths or whole numbers, as float32."""
        return self.node("Cast", to=TensorProto.FLOAT)

    def take(self, indices: Operand, axis: int = -1) -> Array:
        """`numpy.take`. A single index drops the axis."""
        if isinstance(indices, Array):
            indices = indices.node("Cast", to=TensorProto.INT64)
        return self.node("Gather", self.array(indices, np.int64), axis=axis)

    def expand(self, axis: int = -1) -> Array:
        """The array with a new axis of length 1."""
        return self.node("Unsqueeze", self.array([axis], np.int64))

    def transpose(self, *axes: int) -> Array:
        """`numpy.transpose`."""
        return self.node("Transpose", perm=axes)

    def reshape(self, *shape: int) -> Array:
        """The array with this shape after its first axis, which is the batch's."""
        return self.node("Reshape", self.array([0, *shape], np.int64))

    def sum(self, axis: int) -> Array:
        """The sum along an axis, which is dropped."""
        return self.node("ReduceSum", self.array([axis], np.int64), keepdims=0)

    def max(self, axis: int) -> Array:
        """The largest number along an axis, which is dropped. ReduceMax differs between opsets."""
        return self.node("GatherElements", self.node("ArgMax", axis=axis), axis=axis).sum(axis)

    def at_least(self, floor: float) -> Array:
        """`numpy.maximum`."""
        return self.node("Max", floor)

    def at_most(self, ceiling: float) -> Array:
        """`numpy.minimum`."""
        return self.node("Min", ceiling)


Operand = Array | ArrayLike


def joined(parts: Sequence[Array], axis: int = -1) -> Array:
    """`numpy.concatenate`."""
    return parts[0].node("Concat", *parts[1:], axis=axis)


def stacked(parts: Sequence[Array]) -> Array:
    """Arrays of one shape, along a new last axis."""
    return joined([part.expand() for part in parts])
