"""Playing a graph with NumPy and one kernel, and without torch.

Most of a network is sums: of a table's rows, of other values' rows, and of such rows times a
matrix. So a value is kept as a list of such terms for as long as possible, and is worked out only
where something else is done to it. A linear layer over a table's rows becomes another table.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...rules.bits import ARMS, lowest
from ...rules.cards import PASS
from ...support.compiled import Floats, Ints, Rows, inlined, kernel
from ...support.lanes import add_scaled, at_least, loader, nonzero, store
from ..actions import NO_ACTION
from ..features.feature import Feature, Level, by_rival
from . import operations as ops
from .blocks import BLOCK, Block, Route
from .operations import Graph, Value

LANES = 64
load = loader(LANES)
# A matrix with more numbers than this leaves that cache, and NumPy's product is then faster.
_LARGE_MATRIX = 1 << 16
_NO_MATRIX = np.zeros((0, LANES), np.float32)


def _gelu(x: Floats) -> Floats:
    from scipy.special import ndtr

    return x * np.asarray(ndtr(x), np.float32)


_ACTIVATIONS: dict[str, Callable[[Floats], NDArray[np.floating]]] = {
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(x / 2),
    "silu": lambda x: x * _ACTIVATIONS["sigmoid"](x),
    "elu": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "gelu": _gelu,
}


@dataclass(frozen=True)
class _Term:
    """Rows of a table or of an earlier step's result, perhaps times a matrix."""

    source: Floats | int
    route: Route
    matrix: Floats | None = None


@dataclass(frozen=True)
class _Sum:
    """A value that is not yet worked out."""

    level: Level
    bias: Floats
    terms: tuple[_Term, ...] = ()


class Runtime:
    """A graph as a list of steps. Each result has a row for each member, padded to whole lanes."""

    def __init__(self, graph: Graph) -> None:
        self._steps: list[Callable[[Block], Floats]] = []
        self._sums: dict[Value, _Sum] = {}
        values = graph.values()
        uses = Counter(operand for value in values for operand in value.operands)
        for value in values:
            self._sums[value] = self._lowered(value)
            if uses[value] > 1 and _has_product(self._sums[value]):
                self._sums[value] = self._settled(self._sums[value])
        self._by_card = graph.scores.level == Level.CARD
        self._by_rival = any(by_rival(value.level) for value in values)
        self._outputs = [self._step_of(self._sums[value]) for value in graph.outputs]

    def scores(self, views: Rows, actions: Ints) -> Floats:
        """float32[N, SLOTS]: the score of each view's `actions`, and NO_ACTION for padding."""
        scores = np.full(actions.shape, NO_ACTION, np.float32)
        # The seats past the largest table's are empty, so they are left out.
        rivals = int(views["players"].max(initial=2)) - 1 if self._by_rival else 1
        for start in range(0, len(views), BLOCK):
            rows = slice(start, start + BLOCK)
            self._score(Block(views[rows], actions[rows], rivals), scores[rows])
        return np.maximum(scores, NO_ACTION, out=scores)  # Padding never outscores an action.

    def _score(self, block: Block, scores: Floats) -> None:
        for step in self._steps:
            block.results.append(step(block))
        first, *passing = (block.results[step] for step in self._outputs)
        if self._by_card:
            scores.ravel()[block.slots] = first[:, 0]
        else:
            scores.ravel()[block.slots] = first[block.positions, block.cards]
            passing = [first[:, PASS:]]
        np.copyto(scores, passing[0][:, :1] if passing else 0, where=block.passes)

    def _lowered(self, value: Value) -> _Sum:
        operands = [self._sums[operand] for operand in value.operands]
        zero = np.zeros(value.width, np.float32)
        match value:
            case ops.Read(feature=feature):
                return self._add_step(partial(_read, feature), value.level, value.width)
            case ops.Lookup(table=table, feature=feature):
                term = _Term(_aligned(table), Route((value.level,), feature))
                return _Sum(value.level, zero, (term,))
            case ops.Constant(vector=vector):
                return _Sum(value.level, vector)
            case ops.Add():
                a, b = (self._settled(x) if len(x.terms) > ARMS else x for x in operands)
                return _Sum(value.level, a.bias + b.bias, a.terms + b.terms)
            case ops.Gather():
                return self._gathered(operands[0], value.level)
            case ops.Dense(matrix=matrix) if matrix.size <= _LARGE_MATRIX:
                return self._product(operands[0], value)
            case ops.Activate(function="relu"):
                return self._worked_out(operands[0], floor=0.0)
        steps = [(self._step_of(x), len(x.bias)) for x in operands]
        return self._add_step(partial(_apply, _in_numpy(value), steps), value.level, value.width)

    def _gathered(self, x: _Sum, level: Level) -> _Sum:
        # How often a bias would be summed over the rivals depends on the block.
        x = self._settled(x) if _has_product(x) or (by_rival(x.level) and x.bias.any()) else x
        terms = [
            replace(t, route=replace(t.route, levels=(*t.route.levels, level))) for t in x.terms
        ]
        return _Sum(level, x.bias * Route((x.level, level)).rows_summed, tuple(terms))

    def _product(self, x: _Sum, dense: ops.Dense) -> _Sum:
        matrix = dense.matrix
        tables = [term.source for term in x.terms if isinstance(term.source, np.ndarray)]
        if len(tables) == len(x.terms):
            terms = tuple(
                replace(term, source=_aligned(table[:, : len(matrix)] @ matrix))
                for term, table in zip(x.terms, tables, strict=True)
            )
        else:
            one_row = len(x.terms) == 1 and x.terms[0].route.rows_summed == 1
            x = x if one_row and not _has_product(x) else self._settled(x)
            terms = (replace(x.terms[0], matrix=_aligned(matrix)),)
        return _Sum(x.level, x.bias @ matrix + dense.bias, terms)

    def _settled(self, x: _Sum) -> _Sum:
        """The same value as one step's result, and nothing more."""
        match x.terms:
            case [_Term(source=int(), route=Route(levels=[_]), matrix=None)] if not x.bias.any():
                return x
        return self._worked_out(x, floor=-np.inf)

    def _step_of(self, x: _Sum) -> int:
        step = self._settled(x).terms[0].source
        assert isinstance(step, int)
        return step

    def _worked_out(self, x: _Sum, floor: float) -> _Sum:
        step = partial(_add_up, x.level, _aligned(x.bias[None]), x.terms, floor)
        return self._add_step(step, x.level, len(x.bias))

    def _add_step(self, step: Callable[[Block], Floats], level: Level, width: int) -> _Sum:
        self._steps.append(step)
        term = _Term(len(self._steps) - 1, Route((level,)))
        return _Sum(level, np.zeros(width, np.float32), (term,))


def _has_product(x: _Sum) -> bool:
    return any(term.matrix is not None for term in x.terms)


def _in_numpy(value: Value) -> Callable[..., NDArray[np.floating]]:
    match value:
        case ops.Dense(matrix=matrix, bias=bias):
            return lambda x: x @ matrix + bias
        case ops.Multiply():
            return np.multiply
        case ops.Activate(function=function):
            return _ACTIVATIONS[function]
        case ops.Normalize(epsilon=epsilon):
            return lambda x: (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1)[:, None] + epsilon)
        case ops.Slice(start=start, stop=stop):
            return lambda x: x[:, start:stop]
        case ops.Join():
            return lambda a, b: np.hstack([a, b])
    raise NotImplementedError(f"The runtime has no operation {type(value).__name__}.")


def _read(feature: Feature, block: Block) -> Floats:
    return _padded(block.read(feature))


def _apply(
    function: Callable[..., NDArray[np.floating]], steps: list[tuple[int, int]], block: Block
) -> Floats:
    return _padded(function(*(block.results[step][:, :width] for step, width in steps)))


def _add_up(
    level: Level, bias: Floats, terms: tuple[_Term, ...], floor: float, block: Block
) -> Floats:
    if not terms:
        return np.maximum(bias, np.float32(floor)).repeat(block.members[level], axis=0)
    total = np.empty((block.members[level], bias.shape[1]), np.float32)
    for number, term in enumerate(terms, 1):
        _add_term(
            bias if number == 1 else total,
            block.results[term.source] if isinstance(term.source, int) else term.source,
            block.rows(term.route),
            _NO_MATRIX if term.matrix is None else term.matrix,
            floor if number == len(terms) else -np.inf,
            total,
        )
    return total


@kernel
def _add_term(
    start: Floats, source: Floats, rows: Ints, matrix: Floats, floor: float, out: Floats
) -> None:
    """`out = maximum(start + source[rows].sum(axis=1) @ matrix, floor)`.

    `start` may be one row, and an empty matrix is left out. So are the source's zeros, which after
    a relu are most of it.
    """
    for column in range(0, out.shape[1], LANES):
        for i in range(len(out)):
            total = load(start, min(i, len(start) - 1), column)
            for k in range(rows.shape[1]):
                row = rows[i, k]
                if len(matrix) == 0:
                    total = total + load(source, row, column)
                    continue
                for first in range(0, len(matrix), LANES):
                    # The padding is masked: an infinity would have left NaN there.
                    live = nonzero(load(source, row, first)) & _first_bits(len(matrix) - first)
                    while live:
                        j = first + lowest(live)
                        factor = source[np.uint64(row), np.uint64(j)]
                        total = add_scaled(total, factor, load(matrix, j, column))
                        live &= live - 1
            store(out, i, column, at_least(total, floor))


@inlined
def _first_bits(count: int) -> int:
    return -1 if count >= LANES else (1 << count) - 1


def _padded(x: NDArray[np.floating]) -> Floats:
    """Rows filled up with zeros to whole lanes."""
    if x.shape[1] % LANES == 0:
        return np.ascontiguousarray(x, np.float32)
    padded = np.zeros((len(x), x.shape[1] + -x.shape[1] % LANES), np.float32)
    padded[:, : x.shape[1]] = x
    return padded


def _aligned(x: Floats) -> Floats:
    """A padded copy that starts with a cache line, so that no load straddles two."""
    x = _padded(x)
    room = np.empty(x.size + 16, np.float32)
    aligned = room[-room.ctypes.data % 64 // 4 :][: x.size].reshape(x.shape)
    aligned[:] = x
    return aligned
