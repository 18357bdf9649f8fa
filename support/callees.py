"""Compiling the functions that only kernels call, in a fraction of Numba's usual time.

Numba optimises every function and turns it into machine code, together with all that it calls,
even one that only ever runs inside another. It also compiles a function anew for each constant
and each size of integer that it is given. Here a callee is translated once and just linked, so
that only the kernel at the top is optimised.

This leans on Numba's insides, which is why pyproject.toml bounds its version.
tests/rules/test_compiled.py pins what we need of them.
"""

import gc
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import infer_global


def register_callee(function: Callable[..., Any], **options: Any) -> None:
    """Let kernels call a plain Python function, compiled with Numba's `options`."""
    options |= {"nopython": True, "no_cpython_wrapper": True}
    callee = _Callee(function, targetoptions=options, pipeline_class=_CalleeCompiler)
    _CALLEES.append(callee)
    infer_global(function, types.Dispatcher(callee))


class KernelCompiler(Compiler):  # type: ignore[misc]
    """Numba's compiler, with the garbage collector paused. That saves a sixth of the time."""

    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_general, args)), kws)


def _general(kind: Any) -> Any:
    """The type of an argument, with constants and small integers as int64."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class _CalleeCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Linked(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _Linked(JITCodeLibrary):  # type: ignore[misc]
    """Code that is there to be linked into a kernel, and never runs by itself."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


# Numba's types refer to their functions only weakly.
_CALLEES: list[_Callee] = []
