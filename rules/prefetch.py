"""Asking the processor for a game's memory a little before a loop needs it.

Thousands of games do not fit the nearest caches, and a turn touches several distant parts of one.
Without this, a loop that takes a few turns in each game spends a third of its time waiting.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..support.compiled import Ints, Row, Rows, inlined
from .engine import GAME

_CACHE_LINE = 64
_GAMES_AHEAD = 3
_OFFSETS = {name: int(field[1]) for name, field in dict(GAME.fields or ()).items()}
_MOVERS, _MOVES = _OFFSETS["movers"], _OFFSETS["moves"]


def _prefetch_byte(typing_context: Any, record: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        flag, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        address = builder.gep(builder.bitcast(arguments[0], pointer), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        for_writing, into_every_cache, as_data = flag(1), flag(3), flag(1)
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(call, [address, for_writing, into_every_cache, as_data])

    return types.void(record, types.int64), emit


_prefetch: Callable[[Row, int], None] = intrinsic(_prefetch_byte)


@inlined
def prefetch_ahead(games: Rows, rows: Ints, i: int) -> None:
    """In a loop that has reached `rows[i]`, fetch a game that comes soon, with its log's start."""
    game = games[rows[min(i + _GAMES_AHEAD, len(rows) - 1)]]
    for offset in range(0, _MOVERS + 2 * _CACHE_LINE, _CACHE_LINE):
        _prefetch(game, offset)
    _prefetch(game, _MOVES)
    _prefetch(game, _MOVES + _CACHE_LINE)
