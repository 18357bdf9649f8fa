"""The spaces of observations and actions."""

from operator import index
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from ..rules.cards import ACTIONS
from ..rules.errors import UserError


def unit_box(size: int) -> Box:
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

    def sample(self, mask: Any = None, probability: Any = None) -> np.int64:
        if probability is None and isinstance(mask, np.ndarray) and mask.shape == (ACTIONS,):
            legal = mask.nonzero()[0]
            if len(legal) > 1:
                return legal[int(self.np_random.random() * len(legal))]  # type: ignore[no-any-return]
            return legal[0] if len(legal) else self.start
        return super().sample(mask, probability)
