"""The spaces of observations and actions."""

from operator import index
from random import Random
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from ..rules.cards import ACTIONS
from ..support.errors import UserError

_SAMPLES = tuple(np.arange(ACTIONS, dtype=np.int64))


def unit_box(size: int) -> "Box[Any]":
    """float32[size], from 0 to 1."""
    return Box(0, 1, (size,), np.float32)


def as_action(action: Any) -> int:
    """One action as an integer, whether or not it is legal."""
    try:
        return index(action)
    except TypeError:
        raise UserError(
            f"An action is a whole number, a card's index or 52 to pass, not {action!r}."
        ) from None


class QuickDiscrete(Discrete[np.int64]):
    """`Discrete(53)` with a quick masked sample. Gymnasium's takes longer than several steps."""

    def __init__(self) -> None:
        super().__init__(ACTIONS)
        self._fractions = Random()

    def seed(self, seed: int | None = None) -> Any:
        used = super().seed(seed)
        self._fractions.seed(used)
        return used

    def sample(self, mask: Any = None, probability: Any = None) -> np.int64:
        # Python searches 53 bytes faster than NumPy starts a call.
        flags = mask.tobytes() if isinstance(mask, np.ndarray) else b""
        if len(flags) != ACTIONS or probability is not None or not (legal := flags.count(1)):
            return super().sample(mask, probability)
        action = flags.find(1)
        for _ in range(int(self._fractions.random() * legal)) if legal > 1 else ():
            action = flags.find(1, action + 1)
        return _SAMPLES[action]
