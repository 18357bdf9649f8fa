"""The setting `opponents`: agents by name, each with a weight."""

import math
import re
from collections.abc import Mapping

from ...support.errors import UserError
from ...support.reading import exists

# The two names in `opponents` that are not agents.
SELF, POOL = "self", "pool"


def opponent_weights(opponents: object) -> dict[str, float]:
    """Opponents as a table of weights, from such a table or a list of `NAME` or `NAME@WEIGHT`."""
    if isinstance(opponents, Mapping):
        pairs = list(opponents.items())
    else:
        listed = opponents if isinstance(opponents, tuple) else (opponents,)
        pairs = [_split_weight(each) if isinstance(each, str) else (each, 1) for each in listed]
    weights: dict[str, float] = {}
    for name, weight in pairs:
        if not isinstance(name, str):
            raise UserError(f"An opponent's name must be text, not {name!r}.")
        if isinstance(weight, Mapping):
            raise UserError(f"In opponents, put quotes round the name that starts '{name}.'.")
        if type(weight) not in (int, float) or not 0 <= weight < math.inf:
            raise UserError(f"The weight of opponent {name} must be 0 or more, not {weight!r}.")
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
        raise UserError(
            f"Both {text} and {name} exist. Write {text}@1 for the first, or {name}@+{ending} for "
            "the second with that weight."
        )
    return text, 1.0


def _path_starts(name: str) -> list[int]:
    """A path starts a name, or follows a label's or a switch's equals sign."""
    return [0, *(sign.end() for sign in re.finditer("=", name))]
