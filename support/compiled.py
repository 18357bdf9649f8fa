"""How functions are compiled: Numba, free of the GIL, with a disk cache that sees callees."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, typeof
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
# An array of structured records, and one record of it as a kernel sees it.
Rows = NDArray[Any]
Row = Any

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function that Python calls. Import its callees and constants by name."""
    compiled: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # With no writable folder for a cache, compile on every run.
        compiled._cache = _CalleeAwareCache(function)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """Compile a small function that only kernels call."""
    return cast(F, njit(nogil=True, error_model="numpy", forceinline=True)(function))


def unchecked(*examples: Any) -> Callable[[F], F]:
    """Compile a kernel now, for arguments like `examples`, and call it without checking types.

    That halves the cost of a call, which is most of a single game's step. An array of another
    type would corrupt memory, so never pass one that came from a user.
    """

    def compile_for_examples(function: F) -> F:
        compiled: Any = kernel(function)
        return cast(F, compiled.compile(tuple(map(typeof, examples))))

    return compile_for_examples


class _CalleeAwareCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache misses a change to a callee or a constant in another file."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return (*super()._index_key(sig, codegen), fingerprint(self._py_func))


def fingerprint(function: Any) -> str:
    """A digest of a function's code and of every function and constant that it names."""
    code = function.__code__
    digest = hashlib.sha256(code.co_code + repr((code.co_consts, code.co_names)).encode())
    for name in code.co_names:
        value = function.__globals__.get(name)
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType) and value is not function:
            digest.update(fingerprint(value).encode())
        elif isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, int | float | tuple | np.generic | np.dtype):
            digest.update(repr(value).encode())
    return digest.hexdigest()
