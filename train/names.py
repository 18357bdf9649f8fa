"""Agents and code as settings name them: with weights, and with paths from another folder."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path

from ..support.errors import UserError
from ..support.files import exists
from .typed_values import as_type

# The two names in `opponents` that are not agents.
SELF, POOL = "self", "pool"


def opponent_weights(opponents: object) -> dict[str, float]:
    """Opponents as a table of weights, from such a table or a list of `NAME` or `NAME@WEIGHT`."""
    if isinstance(opponents, Mapping):
        pairs = list(opponents.items())
    else:
        texts = as_type("opponents", opponents, tuple[str, ...])
        in_order = sorted(texts) if isinstance(opponents, set | frozenset) else texts
        pairs = [_split_weight(text) for text in in_order]
    weights: dict[str, float] = {}
    for name, weight in pairs:
        if isinstance(weight, Mapping):
            raise UserError(f"In opponents, put quotes round the name that starts '{name}.'.")
        name = as_type("An opponent's name", name, str)
        weight = as_type(f"The weight of opponent {name}", weight, float)
        if weight < 0:
            raise UserError(f"The weight of opponent {name} must be 0 or more, not {weight}.")
        weights[name] = weights.get(name, 0.0) + weight
    if not any(weights.values()):
        raise UserError("opponents must name at least one agent with a weight above 0.")
    return weights


def _split_weight(text: str) -> tuple[str, float]:
    """A path may end like a weight, as `run@2` does. If there is such a path, it is meant."""
    name, _, ending = text.rpartition("@")
    try:
        weight = float(ending)
    except ValueError:
        return text, 1.0
    if not name:
        return text, 1.0
    if not any(exists(text[start:]) for start in _path_starts(name)):
        return name, weight
    if any(exists(name[start:]) for start in _path_starts(name)):
        warnings.warn(
            f"{text} is taken as a path. For {name} with that weight, write {name}@+{ending}.",
            stacklevel=1,
        )
    return text, 1.0


def located(name: str, origin: Path) -> str:
    """The name of an agent or of code, with its relative paths counted from `origin`.

    A path that leads nowhere from there is left to count from the working folder.
    """
    from ..agents.loading import BUILT_IN

    if origin.resolve() == Path.cwd().resolve():
        return name
    ends = [len(name), *(sign.start() for sign in re.finditer("[,:]", name))]
    for start in _path_starts(name):
        for end in sorted((end for end in ends if end > start), reverse=True):
            path = name[start:end]
            if path in (*BUILT_IN, SELF, POOL):
                break
            if exists(str(origin / path)):
                return f"{name[:start]}{origin / path}{located(name[end:], origin)}"
    return name


def _path_starts(name: str) -> list[int]:
    """A path starts a name, or follows a label's or a switch's equals sign."""
    return [0, *(sign.end() for sign in re.finditer("=", name))]
