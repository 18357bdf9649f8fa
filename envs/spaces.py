"""The spaces of actions and observations, and the shapes that observations come in."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space
from numpy.typing import NDArray

from ..rules.cards import ACTIONS
from ..support.compiled import Floats

Masks = NDArray[np.int8]
# The names of the observation and of its mask in a dict, or None for the observation alone.
Keys = tuple[str, str] | None

_INT8 = np.dtype(np.int8)
_EACH_ACTION = tuple(np.arange(ACTIONS, dtype=np.int64))


class QuickDiscrete(Discrete):
    """`Discrete(53)` with the same masked samples, for which Gymnasium takes several steps' time.

    It is pickled as a plain `Discrete`, so a saved model loads where sevens is not installed.
    """

    def __init__(self) -> None:
        super().__init__(ACTIONS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Discrete, (ACTIONS,), vars(self)

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        # Python searches 53 bytes faster than NumPy starts a call.
        is_mask = type(mask) is np.ndarray and mask.dtype == _INT8 and mask.shape == (ACTIONS,)
        flags = mask.tobytes() if is_mask and probability is None else b""
        if not (legal := flags.count(1)) or legal + flags.count(0) != ACTIONS:
            return super().sample(mask, probability)
        action = flags.find(1)
        if legal > 1:
            # The draw that `np_random.integers(legal)` makes, in a fifth of its time.
            bits = self.np_random.bit_generator.ctypes
            for _ in range(bits.next_uint32(bits.state) * legal >> 32):
                action = flags.find(1, action + 1)
        return _EACH_ACTION[action]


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
