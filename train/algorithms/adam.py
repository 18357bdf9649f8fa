"""Adam (Kingma and Ba, 2015) on NumPy arrays, for an algorithm that does without torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.compiled import Floats

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-5
_FADED = 1e-20


class Adam:
    """Changes some arrays in place, by the gradients that the caller adds to `gradients`."""

    def __init__(self, *arrays: Floats) -> None:
        self._arrays = arrays
        self.gradient = np.zeros(sum(array.size for array in arrays), np.float32)
        """All of `gradients`, end to end."""
        parts = np.split(self.gradient, np.cumsum([array.size for array in arrays])[:-1])
        self.gradients = [part.reshape(a.shape) for part, a in zip(parts, arrays, strict=True)]
        self._state: dict[str, NDArray[Any]] = {
            "mean": np.zeros_like(self.gradient),
            "square": np.zeros_like(self.gradient),
            "steps": np.zeros(1, np.int64),
        }

    def ascend(self, rate: float) -> None:
        """Take a step up the gradient, and clear it."""
        gradient, mean, square = self.gradient, self._state["mean"], self._state["square"]
        self._state["steps"] += 1
        steps = self._state["steps"].item()
        mean += (1 - _MEAN_DECAY) * (gradient - mean)
        square += (1 - _SQUARE_DECAY) * (gradient * gradient - square)
        for average in (mean, square):  # Round what has faded to 0: subnormal numbers are slow.
            average += _FADED
            average -= _FADED
        unbiased = rate * (1 - _SQUARE_DECAY**steps) ** 0.5 / (1 - _MEAN_DECAY**steps)
        np.divide(unbiased * mean, np.sqrt(square) + _EPSILON, out=gradient)
        for array, change in zip(self._arrays, self.gradients, strict=True):
            array += change
        gradient[:] = 0

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """A copy of the running averages."""
        return {name: array.copy() for name, array in self._state.items()}

    def load_state_dict(self, state: Mapping[str, NDArray[Any]]) -> None:
        """The inverse of `state_dict`."""
        for name, array in self._state.items():
            array[:] = state[name].reshape(array.shape)
