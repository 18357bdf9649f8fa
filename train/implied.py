"""Telling the settings that were given from those that were left to follow from others."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type[Any])


def implying(defaults: Callable[[Mapping[str, Any]], dict[str, Any]]) -> Callable[[Class], Class]:
    """Fill a dataclass's missing arguments from `defaults(given)`, and note them in `_implied`.

    The class declares `_implied` as an `InitVar`, so `dataclasses.replace` hands it on with every
    field. A field that still has its implied value then counts as missing again.
    """

    def decorate(cls: Class) -> Class:
        plain_init = cls.__init__

        @wraps(plain_init)
        def init(self: object, **arguments: Any) -> None:
            earlier = arguments.pop("_implied", None) or {}
            given = {
                name: value
                for name, value in arguments.items()
                if not (name in earlier and _same(value, earlier[name]))
            }
            implied = {name: value for name, value in defaults(given).items() if name not in given}
            plain_init(self, **given, **implied, _implied=implied)

        cls.__init__ = init
        return cls

    return decorate


def _same(first: object, second: object) -> bool:
    return type(first) is type(second) and first == second
