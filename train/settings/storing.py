"""The settings as a run's files hold them, and as workers are sent them."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from .definitions import ALGORITHMS, LEARNING, UNNAMED, Settings, stated, values_of


def as_stored(settings: Settings) -> dict[str, Any]:
    """The settings as TOML and JSON can hold them."""
    values = values_of(settings) | {"algorithm": _by_its_file(settings.algorithm)}
    values |= dict.fromkeys(objects_in(settings), UNNAMED)
    if settings.algorithm not in ALGORITHMS:
        unstated = {*LEARNING} - stated(settings).keys()
        values = {name: value for name, value in values.items() if name not in unstated}
    return values | {"passes": settings.passes or "none"}


def objects_in(values: Settings | Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are Python objects, which no file holds and no worker can be sent."""
    named = vars(values) if isinstance(values, Settings) else values
    given = {name: named.get(name) for name in ("reward", "network", "teacher")}
    given["algorithm"] = _by_its_file(named.get("algorithm"))
    return {name: v for name, v in given.items() if not isinstance(v, str | os.PathLike | None)}


def _by_its_file(algorithm: Any) -> Any:
    """A class as `file.py:Class`, if importing that file gives it and does not start a script."""
    module = sys.modules.get(algorithm.__module__) if isinstance(algorithm, type) else None
    file = getattr(module, "__file__", None)
    if not (module and file) or module.__name__ == "__main__" or module.__package__:
        return algorithm
    importable = vars(module).get(algorithm.__name__) is algorithm
    return f"{file}:{algorithm.__name__}" if importable else algorithm
