"""The settings that an algorithm's class declares by its attributes."""

import inspect
from typing import Any, ClassVar, NamedTuple, get_args, get_origin, get_type_hints

from ...support.errors import UserError, check_choice
from ..settings import LEARNING, NAMES, Settings

_PLAIN = (bool, int, float, str, tuple, list)


class Declared(NamedTuple):
    """A setting, as a class declares it."""

    default: Any
    annotation: Any = None
    """None for one of `Settings`, which has its own."""


def declared_settings(algorithm: type) -> dict[str, Declared]:
    """New defaults for usual settings, and then the settings of the algorithm's own."""
    declared = {}
    for name in NAMES:
        value = inspect.getattr_static(algorithm, name, None)
        if value is not None and not hasattr(type(value), "__get__"):  # A method is no default.
            declared[name] = Declared(value)
    for cls in reversed(algorithm.__mro__):
        for name, hint in inspect.get_annotations(cls).items():
            default = getattr(algorithm, name, ...)
            if name[0] == "_" or name in NAMES or not isinstance(default, (*_PLAIN, type(None))):
                continue
            # Under `from __future__ import annotations`, an annotation is its text.
            alone = type(name, (), {"__annotations__": {name: hint}, "__module__": cls.__module__})
            hint = get_type_hints(alone, include_extras=True)[name]
            if ClassVar in (hint, get_origin(hint)) or (default is None and not _is_plain(hint)):
                continue
            if list in (hint, get_origin(hint)):  # Settings never change, so it is a tuple.
                hint = tuple[(*get_args(hint), Any)[0], ...]  # type: ignore[misc]
            declared[name] = Declared(default, hint)
    return declared


def check_declarations(algorithm: Any, base: type) -> None:
    """Refuse a name in `uses` that is no setting, and a setting named like a part of `base`."""
    if isinstance(algorithm.uses, str):
        raise UserError(f"uses must be a tuple. Write uses = ({algorithm.uses!r},).")
    for name in algorithm.uses:
        if name not in NAMES:
            check_choice("Each of uses", name, LEARNING)
    taken = {*dir(base), *inspect.get_annotations(base), *dir(Settings), "task"} - {*NAMES}
    for name in sorted(declared_settings(algorithm).keys() & taken):
        raise UserError(f"{algorithm.__name__} cannot have a setting called {name}. Rename it.")


def _is_plain(hint: Any) -> bool:
    """Whether something that may be None is otherwise a value that a TOML file can hold."""
    return hint in _PLAIN or get_origin(hint) is tuple or any(map(_is_plain, get_args(hint)[:1]))
