"""How functions are compiled: Numba, free of the GIL, with a disk cache that sees callees."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import config, njit, typeof
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numpy.typing import NDArray

from .callees import KernelCompiler, register_callee
from .compile_notice import note_compiling
from .errors import UserError
from .writing import write_atomically

if config.DISABLE_JIT:
    raise UserError("The kernels of sevens only run compiled. Unset NUMBA_DISABLE_JIT.")

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
# An array of structured records, and one record of it as a kernel sees it.
Rows = NDArray[Any]
Row = Any

F = TypeVar("F", bound=Callable[..., Any])


# glibc maps and unmaps every large block afresh, until freeing one raises its mmap threshold. So
# free one now. Otherwise page faults on the batches' arrays take most of a network's first match.
np.empty(30 << 20, np.uint8)

# Numba would also compile wrappers for calls from C and from Python, which takes time.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# How kernels are compiled is part of their key in the cache.
_COMPILER = _OPTIONS, hashlib.sha256(Path(__file__).with_name("callees.py").read_bytes()).digest()


def kernel(function: F) -> F:
    """Compile a function that Python calls. Import its callees and constants by name."""
    compiled: Any = njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # With no writable folder for a cache, compile on every run.
        compiled._cache = _CalleeAwareCache(function)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """Compile a small function for the kernels that call it. To Python it stays as it is.

    It counts no references to arrays, which would be slow. So it must not make or return one.
    """
    also_compiled(function)
    return function


def called(function: F) -> F:
    """As `inlined`, for a function that is too large or too rarely used to be copied in."""
    register_callee(function, forceinline=False, _nrt=False, **_OPTIONS)
    return function


def also_compiled(*functions: Callable[..., Any]) -> None:
    """Let kernels call plain Python functions."""
    for function in functions:
        register_callee(function, forceinline=True, _nrt=False, **_OPTIONS)


def take_rows(records: Rows, rows: Ints) -> Rows:
    """Copies of some records. As raw bytes they copy many times faster than field by field."""
    return records.view(f"V{records.itemsize}").take(rows).view(records.dtype)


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
    """Numba's own cache misses a change to a callee or a constant in another file.

    It also writes an index before the code that it points to, so a failed write leaves it pointing
    to old code. Here each key names a file of its own, and there is no index.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = self

    def _index_key(self, sig: Any, codegen: Any) -> Path:
        compiler = self._py_func.__module__, numba.__version__, bool(config.BOUNDSCHECK), _COMPILER
        key = repr((super()._index_key(sig, codegen), fingerprint(self._py_func), compiler))
        digest = hashlib.sha256(key.encode()).hexdigest()[:32]
        return Path(self._cache_path, f"{self._py_func.__name__}.{digest}.nbc")

    def load(self, file: Path) -> Any:
        try:
            return pickle.loads(file.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            note_compiling()
            return None

    def save(self, file: Path, code: Any) -> None:
        write_atomically(file, dumps(code))

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, UserError):  # Then the next run compiles it again.
            super().save_overload(sig, data)


def fingerprint(function: Any) -> str:
    """A digest of a function's code and of every function and constant that it names."""
    digest = hashlib.sha256()
    for part in _parts(function.__code__, function.__globals__, seen={function}):
        digest.update(part)
    return digest.hexdigest()


def _parts(code: CodeType, names: dict[str, Any], seen: set[Any]) -> Iterator[bytes]:
    yield code.co_code + repr(code.co_names).encode()
    for value in (*code.co_consts, *map(names.get, code.co_names)):
        value = getattr(value, "py_func", value)
        if isinstance(value, CodeType):  # Its repr holds its address, which differs on every run.
            yield from _parts(value, names, seen)
        elif isinstance(value, FunctionType) and value not in seen:
            seen.add(value)
            yield from _parts(value.__code__, value.__globals__, seen)
        elif (definition := getattr(value, "_defn", None)) and definition not in seen:
            # An intrinsic emits code with the help of types and operators all over its file.
            seen.add(definition)
            yield Path(definition.__code__.co_filename).read_bytes()
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, int | float | str | tuple | np.generic | np.dtype):
            yield repr(value).encode()
