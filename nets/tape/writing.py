"""Writing a graph down as a *tape*: a list of small steps that score one position.

A network with a vector for each rival and arm has too many numbers for a batch of them to stay in
the processor's cache, and most of them are zeros. One position's do stay, and a step skips zeros.
That is two to three times faster than the runtime or torch, which a test holds it to.

Steps name addresses in one row of memory: the position's inputs, the weights, and room to work in.
"""

from collections import Counter
from dataclasses import replace
from functools import cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.compiled import Floats, Ints, Rows
from ..features.feature import MEMBERS, RIVALS, Feature, Level, by_rival, links
from ..graph import operations as ops
from ..graph.operations import Graph, Value
from ..kinds.architecture import Kind, Weights
from .running import (
    ADD,
    LANES,
    LOOKUP,
    MULTIPLY,
    PLAN,
    PRODUCT,
    RELU,
    SCALE,
    SHARED,
    STEP,
    STORE,
    run_tape,
)

# The weights of a wider network leave the cache themselves.
_WIDEST = 128
_BLOCK = 128
_Steps = list[tuple[int, int, int, int]]


class Tape:
    """The steps of a network, whatever its weights.

    `weights` are all the network's, end to end in the order of `Kind.shapes`. `inputs` are its
    features side by side, and last the number of rivals.
    """

    def __init__(self, kind: Kind) -> None:
        # With each weight's number in its place, the graph shows where that weight is needed.
        numbered, self._count = {}, 0
        for name, shape in kind.shapes().items():
            numbered[name] = self._count + np.arange(prod(shape)).reshape(shape)
            self._count += prod(shape)
        graph = kind.graph(numbered)
        assert graph is not None
        graph = replace(graph, pass_score=graph.pass_score or ops.Constant("pass", np.zeros(1)))
        self._addresses, self._end = dict[Any, int](), 0
        for feature in kind.features:
            self._addresses[feature.name] = self._end
            self._end += MEMBERS[feature.level] * feature.width
        self._first = self._end = _whole(self._end + LANES)
        # Constants are numbered after the weights. The first, 0, pads rows to whole lanes.
        self._constants, self._sources = [0.0], np.zeros(0, np.int64)
        for value in graph.values():
            self._store(value)

        self._plans, steps = np.zeros(RIVALS + 1, PLAN), _Steps()
        for rivals in range(1, RIVALS + 1):
            writer = _Writer(graph, rivals, self._addresses, self._end)
            self._size = writer.write(self._plans[rivals], steps)
        self._steps = np.array(steps, STEP)

    def memory(self, weights: Floats) -> Floats:
        """What the steps read, with these weights."""
        memory = np.zeros((1, self._size), np.float32)
        numbers = np.concatenate([weights, self._constants], dtype=np.float32)
        memory[0, self._first : self._end] = numbers.take(self._sources)
        return memory

    def scores(self, memory: Floats, inputs: Floats, actions: Ints) -> Floats:
        """[N, SLOTS]: the scores of `actions`, and NO_ACTION for padding."""
        no_slopes = np.zeros((0, 0), np.float32)
        return run_tape(self._steps, self._plans, memory, inputs, actions, no_slopes)

    def gradient(self, memory: Floats, inputs: Floats, actions: Ints, slopes: Floats) -> Floats:
        """The gradient in the weights of the sum of the scores, each times its slope."""
        if not len(slopes):
            return np.zeros(self._count, np.float32)
        found = run_tape(self._steps, self._plans, memory, inputs, actions, slopes)
        summed = np.bincount(self._sources, found[0, self._first : self._end], self._count)
        return summed[: self._count].astype(np.float32)

    def _store(self, value: Value) -> None:
        match value:
            case ops.Constant(vector=vector):
                self._put(value, vector[None])
            case ops.Lookup(table=table):
                self._put(value, table)
            case ops.Dense(matrix=matrix):
                if value.has_bias:
                    self._put(value, value.bias[None])
                padding = [(0, -size % LANES) for size in matrix.shape]
                padded = np.pad(matrix, padding, constant_values=self._count)
                for row in range(0, len(padded), LANES):
                    for column in range(0, value.width, LANES):
                        square = padded[row : row + LANES, column : column + LANES]
                        self._put((value, row, column), np.vstack([square, square.T]))

    def _put(self, key: Any, rows: NDArray[Any]) -> None:
        """Give an address to rows of weights' numbers, or of constants."""
        if rows.dtype.kind == "f":
            first = self._count + len(self._constants)
            self._constants += rows.ravel().tolist()
            rows = first + np.arange(rows.size).reshape(rows.shape)
        padded = np.pad(rows, [(0, 0), (0, -rows.shape[1] % LANES)], constant_values=self._count)
        self._addresses[key], self._end = self._end, self._end + padded.size
        self._sources = np.append(self._sources, padded)


class _Writer:
    """Writes the steps for one number of rivals. A card's member is its pair of arms."""

    def __init__(self, graph: Graph, rivals: int, addresses: dict[Any, int], end: int) -> None:
        self._graph, self._rivals, self._fixed, self._end = graph, rivals, addresses, end
        self._uses = Counter(x for value in graph.values() for x in value.operands)
        self._places: dict[tuple[Value, int], int] = {}
        self._sections = [_Steps() for _ in range(SHARED + 1)]
        self._inputs = 0

    def write(self, plan: Any, steps: _Steps) -> int:
        """Append the steps, fill in their `PLAN`, and tell how much memory they need."""
        cards = [self._place(self._graph.scores, pair) for pair in range(SHARED)]
        plan["scores"] = [*cards, self._place(self._graph.outputs[1], 0)]
        plan["starts"] = len(steps) + np.cumsum([0, *map(len, self._sections)])
        plan["inputs"] = self._inputs
        steps += [step for section in self._sections for step in section]
        return self._end + LANES

    def _place(self, value: Value, member: int) -> int:
        """The address of a member's value, which is worked out when it is first wanted."""
        match value, value.operands:
            case ops.Read(feature=feature), _:
                return self._input(feature, member)
            case ops.Constant(), _:
                return self._fixed[value]
            case ops.Slice(start=start), [x]:
                return self._place(x, member) + start
            case ops.Gather(), [x] if len(owners := self._owners(value, member)) == 1:
                return self._place(x, owners[0])
        if (value, member) not in self._places:
            to = self._places[value, member] = self._end
            self._end += _whole(value.width)
            for at in range(0, value.width, LANES):
                if isinstance(value, ops.Activate) and value.function == "relu":
                    steps = [*self._added(value.operands[0], member, at), (RELU, to + at, 0, 0)]
                else:
                    steps = [*self._terms(value, member, at), (STORE, to + at, 0, 0)]
                self._sections[member if value.level == Level.CARD else SHARED] += steps
        return self._places[value, member]

    def _added(self, value: Value, member: int, at: int, once: bool = True) -> _Steps:
        """Steps that add a value's lanes from `at`. A sum that is wanted `once` needs no room."""
        is_sum = isinstance(value, ops.Add | ops.Gather | ops.Multiply | ops.Dense)
        if isinstance(value, ops.Lookup) or (is_sum and once and self._uses[value] == 1):
            return self._terms(value, member, at)
        return [(ADD, self._place(value, member) + at, 0, 0)]

    def _terms(self, value: Value, member: int, at: int) -> _Steps:
        match value, value.operands:
            case ops.Lookup(feature=feature), _:
                table, first = self._fixed[value] + at, self._input(feature, member)
                words = range(first, first + feature.width)
                return [(LOOKUP, table, word, _whole(value.width)) for word in words]
            case ops.Add(), [a, b]:
                return self._added(a, member, at) + self._added(b, member, at)
            case ops.Gather(level=level), [x]:
                once = level != Level.CARD and MEMBERS[x.level] > MEMBERS[level]
                owners = self._owners(value, member)
                return [step for owner in owners for step in self._added(x, owner, at, once)]
            case ops.Multiply(), [a, b]:
                left, right = self._place(a, member) + at, self._place(b, member)
                return [
                    (SCALE, left, right, 0) if b.width == 1 else (MULTIPLY, left, right + at, 0)
                ]
            case ops.Dense(has_bias=has_bias), [x]:
                source = self._place(x, member)
                return [(ADD, self._fixed[value] + at, 0, 0) for _ in range(has_bias)] + [
                    (PRODUCT, source + row, self._fixed[value, row, at], min(x.width - row, LANES))
                    for row in range(0, x.width, LANES)
                ]
        raise NotImplementedError(f"A tape has no operation {type(value).__name__}.")

    def _owners(self, gather: Value, member: int) -> list[int]:
        return list(links(gather.operands[0].level, gather.level, self._rivals)[member])

    def _input(self, feature: Feature, member: int) -> int:
        address = self._fixed[feature.name] + member * feature.width
        self._inputs = max(self._inputs, address + feature.width)
        return address


@cache
def tape_of(kind: Kind) -> Tape:
    """A network's tape. Only one that `suits_a_tape` has one."""
    return Tape(kind)


def suits_a_tape(kind: Kind) -> bool:
    """Whether a network has vectors for its rivals, and is narrow."""
    by_rivals = any(by_rival(feature.level) for feature in kind.features)
    return by_rivals and max(kind.architecture.hidden) <= _WIDEST


class TapePlayer:
    """A tape with weights, in the place of the graph's `Runtime`."""

    def __init__(self, kind: Kind, weights: Weights) -> None:
        self._features, self._tape = kind.features, tape_of(kind)
        flat = np.concatenate([weights[name].ravel() for name in kind.shapes()])
        self._memory = self._tape.memory(flat)

    def scores(self, views: Rows, actions: Ints) -> Floats:
        """float32[N, SLOTS]: the score of each view's `actions`, and NO_ACTION for padding."""
        scores = np.empty(actions.shape, np.float32)
        for start in range(0, len(views), _BLOCK):
            rows = slice(start, start + _BLOCK)
            parts = [feature.read(views[rows]) for feature in self._features]
            inputs = np.hstack([*parts, views["players"][rows, None] - 1], dtype=np.float32)
            scores[rows] = self._tape.scores(self._memory, inputs, actions[rows])
        return scores


def _whole(count: int) -> int:
    return count + -count % LANES
