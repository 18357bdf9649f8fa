"""The spaces of observations, and the shapes that observations come in."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space
from numpy.typing import NDArray

from ..rules.cards import ACTIONS
from ..support.compiled import Floats

Masks = NDArray[np.int8]
# The names of the observation and of its mask in a dict, or None for the observation alone.
Keys = tuple[str, str] | None


def unit_box(size: int) -> Space[Any]:
    """float32[size], from 0 to 1."""
    return Box(0, 1, (size,), np.float32)


def observation_space(size: int, keys: Keys) -> Space[Any]:
    """The space of what `packed` gives for one table."""
    if keys is None:
        return unit_box(size)
    return Dict({keys[0]: unit_box(size), keys[1]: Box(0, 1, (ACTIONS,), np.int8)})


def packed(observations: Floats, masks: Masks, keys: Keys) -> Any:
    """One observation, or a batch, with a copy of its masks if there are keys for them."""
    return observations if keys is None else {keys[0]: observations, keys[1]: masks.copy()}
