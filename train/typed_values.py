"""Checking a value from TOML, a flag or Python against a setting's type."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Real
from types import NoneType
from typing import Any, get_args, get_origin

from ..support.errors import UserError

_IN_WORDS = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}


def as_type(name: str, value: Any, kind: Any) -> Any:
    """`value` as `kind`: int, float, str or bool, one of them or None, or a tuple of one.

    A lone value counts as a tuple of one, and 1e6 as a whole number.
    """
    if get_origin(kind) is tuple:
        several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        return tuple(as_type(name, v, get_args(kind)[0]) for v in (value if several else [value]))
    if NoneType in get_args(kind):
        return None if value is None else as_type(name, value, get_args(kind)[0])
    if kind is str and isinstance(value, str | os.PathLike):
        return os.fspath(value)
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    fits = {
        bool: isinstance(value, bool),
        float: is_number,
        int: is_number and value == math.floor(value),
    }
    if fits.get(kind):
        return kind(value)
    raise UserError(f"{name} must be {_IN_WORDS[kind]}, not {value!r}.")
