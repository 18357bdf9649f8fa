"""Checking a value from TOML, a flag or Python against a setting's annotation, with pydantic."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, get_args, get_origin

from ..support.errors import UserError, check_choice
from ..support.limits import Limit

if TYPE_CHECKING:
    from pydantic import TypeAdapter

# What a value must be, by the type of pydantic's error.
_REQUIREMENTS = {
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a number",
    "string_type": "text",
    "string_unicode": "text in UTF-8",
    "bool_type": "true or false",
    "greater_than": "above {gt:g}",
    "greater_than_equal": "{ge:g} or more",
    "less_than_equal": "at most {le:g}",
}


def as_type(name: str, value: object, annotation: Any) -> Any:
    """`value` as the annotation wants it, within any `Limit` that the annotation holds.

    A lone value counts as a tuple of one, and 1e6 as a whole number. Text is never a number.
    """
    from pydantic import ValidationError  # Importing it would slow `sevens --help`.

    if get_origin(annotation) is tuple:
        if not isinstance(value, Iterable) or isinstance(value, str | Mapping):
            value = [value]
        return tuple(as_type(name, item, get_args(annotation)[0]) for item in value)
    try:
        checked = _adapter(annotation).validate_python(_plain(value))
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "literal_error":
            check_choice(name, value, get_args(annotation))
        needed = _REQUIREMENTS.get(problem["type"], "another value").format_map(
            problem.get("ctx", {})
        )
        raise UserError(f"{name} must be {needed}, not {value!r}.") from None
    if isinstance(checked, str) and checked != checked.encode(errors="replace").decode():
        raise UserError(f"{name} must be text in UTF-8, not {value!r}.")
    for limit in get_args(annotation):
        if isinstance(limit, Limit):
            limit.check(checked, name)
    return checked


@cache
def _adapter(annotation: Any) -> "TypeAdapter[Any]":
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(annotation, config=ConfigDict(strict=True, allow_inf_nan=False))


def _plain(value: object) -> object:
    """Paths and NumPy's values as Python's own, with a whole number as an int."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    if isinstance(value, Integral):
        return int(value)
    return int(float(value)) if float(value).is_integer() else float(value)
