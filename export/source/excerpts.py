"""Copying our own functions, with all that they name, into a file that has only NumPy.

A kernel is also plain Python, so an exported module runs the very source that we compile.
"""

import ast
import base64
import inspect
import re
import zlib
from collections.abc import Iterable, Mapping
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Excerpts:
    """The definitions to copy. Two things of one name, from two of our files, get a name each.

    The file itself must define the `supplied` things, `unpack` for `packed` arrays, and the names
    that are `taken`.
    """

    def __init__(self, supplied: Mapping[str, Any], taken: Iterable[str]) -> None:
        self.functions: list[str] = []
        self.constants: list[str] = []
        self.arrays: list[str] = []
        self._named: dict[str, Any] = dict.fromkeys(taken) | dict(supplied)

    @property
    def names(self) -> set[str]:
        """Every name that is in use."""
        return set(self._named)

    def call(self, function: Any, argument: str) -> str:
        """The expression that calls a function, or a partial of one, on an argument."""
        keywords = function.keywords if isinstance(function, partial) else {}
        function = function.func if isinstance(function, partial) else function
        arguments = [argument, *(f"{name}={value!r}" for name, value in keywords.items())]
        return f"{self.add(function.__name__, function)}({', '.join(arguments)})"

    def add(self, name: str, thing: Any) -> str:
        """Copy a function, a number or an array, unless that is done. Return its name there."""
        thing, stem, number = getattr(thing, "py_func", thing), name, 1
        while name in self._named:
            known = self._named[name]
            if known is thing or (type(known) is type(thing) is int and known == thing):
                return name
            name = f"{stem}_{(number := number + 1)}"
        self._named[name] = thing
        if isinstance(thing, FunctionType):
            self.functions.append(self._source(thing, name))
        elif isinstance(thing, np.ndarray):
            self.arrays.append(f"{name} = {packed(thing)}")
        else:
            mask = isinstance(thing, int) and thing > 1 << 16
            self.constants.append(f"{name} = {hex(thing) if mask else repr(thing)}")
        return name

    def _source(self, function: FunctionType, name: str) -> str:
        source = inspect.getsource(function)
        source = re.sub(r"  # (type:|noqa).*", "", source[source.index("def ") :])
        names = {function.__name__: name}
        code = function.__code__
        for node in ast.walk(ast.parse(source)):
            # Names that only annotations use are not among the code's.
            if isinstance(node, ast.Name) and node.id in {*code.co_names} & {*function.__globals__}:
                names[node.id] = self.add(node.id, function.__globals__[node.id])
        return re.sub(r"(?<![\w.])\w+", lambda word: names.get(word[0], word[0]), source)


def packed(array: NDArray[Any]) -> str:
    """An expression that gives an array exactly: its numbers if they are few, or else its bytes."""
    if array.size < 20 and len(plain := f"np.array({array.tolist()})") < 80:
        return plain
    stored = array.astype(array.dtype.newbyteorder("<"))
    text = base64.encodebytes(zlib.compress(stored.tobytes())).decode()
    return f'unpack("{stored.dtype.str}", {array.shape}, """\n{text}""")'
