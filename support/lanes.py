"""A Numba type for a few float32 numbers that stay in the processor's vector registers.

Numba vectorises a loop over a row, but stores the running total back to memory after every term,
and over a short row it spends most of its time getting started. `Lanes` take `+` and `*`, and are
not stored until they are done. LLVM splits them over whatever registers the processor has.
The functions work only in kernels, on contiguous float32 matrices.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .compiled import Floats

Lanes = Any

_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        super().__init__(f"lanes({count})")
        self.vector = ir.VectorType(ir.FloatType(), count)


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def loader(count: int) -> Callable[[Floats, int, int], Lanes]:
    """The function that gives `matrix[row, column : column + count]`."""
    lanes = _LanesType(count)

    def typed(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, matrix, values, lanes), align=4)

        return lanes(matrix, types.intp, types.intp), emit

    load: Callable[[Floats, int, int], Lanes] = intrinsic(typed)
    return load


def _address(context: Any, builder: Any, matrix: Any, values: Any, lanes: _LanesType) -> Any:
    """The address of `matrix[row, column]`, which are the first three values."""
    array = context.make_array(matrix)(context, builder, values[0])
    row, column = values[1:3]
    rows, columns = cgutils.unpack_tuple(builder, array.shape)
    if context.enable_boundscheck:
        last = builder.add(column, column.type(lanes.vector.count - 1))
        cgutils.do_boundscheck(context, builder, row, rows)
        cgutils.do_boundscheck(context, builder, last, columns)
    first = builder.gep(array.data, [builder.add(builder.mul(row, columns), column)])
    return builder.bitcast(first, lanes.vector.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _repeated(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), number, _INDEX(0))
    return _shuffled(builder, first, [0] * vector.count)


def _store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _address(context, builder, matrix, values, lanes), align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.intp, types.intp, lanes), emit


def _add_scaled(typing: Any, total: Any, factor: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factors = _repeated(builder, values[1], lanes.vector)
        product = builder.fmul(factors, values[2], flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return lanes(lanes, types.float32, lanes), emit


def _at_least(typing: Any, lanes: Any, floor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floors = _repeated(builder, values[1], lanes.vector)
        return builder.select(builder.fcmp_ordered(">", floors, values[0]), floors, values[0])

    return lanes(lanes, types.float32), emit


def _where_positive(typing: Any, gate: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = lanes.vector(None)
        return builder.select(builder.fcmp_ordered(">", values[0], zeros), values[1], zeros)

    return lanes(lanes, lanes), emit


def _nonzero(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.fcmp_unordered("!=", values[0], lanes.vector(None))
        mask = builder.bitcast(flags, ir.IntType(lanes.vector.count))
        return builder.zext(mask, ir.IntType(64))

    return types.int64(lanes), emit


def _lane_sum(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, count = values[0], lanes.vector.count
        while count > 1:
            count //= 2
            low, high = (_shuffled(builder, left, [*range(at, at + count)]) for at in (0, count))
            left = builder.fadd(low, high)
        return builder.extract_element(left, _INDEX(0))

    return types.float32(lanes), emit


def _define(operation: Any, instruction: str) -> None:
    def typed(left: Any, right: Any) -> Any:
        return left if isinstance(left, _LanesType) and left == right else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)

    type_callable(operation)(lambda context: typed)
    lower_builtin(operation, _LanesType, _LanesType)(emit)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")

store: Callable[[Floats, int, int, Lanes], None] = intrinsic(_store)
"""`matrix[row, column : column + len(lanes)] = lanes`."""
add_scaled: Callable[[Lanes, float, Lanes], Lanes] = intrinsic(_add_scaled)
"""`total + factor * lanes`."""
at_least: Callable[[Lanes, float], Lanes] = intrinsic(_at_least)
"""`maximum(lanes, floor)`."""
where_positive: Callable[[Lanes, Lanes], Lanes] = intrinsic(_where_positive)
"""The second's lanes where the first's are above 0, and 0 elsewhere."""
nonzero: Callable[[Lanes], int] = intrinsic(_nonzero)
"""A mask with a bit for each lane that is not zero."""
lane_sum: Callable[[Lanes], float] = intrinsic(_lane_sum)
"""The sum of a power of two of lanes, in an order that is the same on every machine."""
