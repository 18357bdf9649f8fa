"""Where the ranks meet after an update: to stop together, and to hand the leader their states."""

from collections.abc import Callable
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from .ranks import Ranks

State = dict[str, NDArray[Any]]


def meet(ranks: Ranks, state: Callable[[], State], ending: bool, interrupted: bool) -> list[bool]:
    """Whether each holds on any rank. Before the leader comes, it may ask for `state()`."""
    while True:
        asked, *agreed = ranks.gather([False, ending, interrupted]).max(axis=0).astype(bool)
        if not asked:
            return list(agreed)
        _exchange(ranks, {name: np.asarray(a, order="C") for name, a in state().items()})


def others_states(ranks: Ranks) -> list[State]:
    """For the leader, the state of each other rank. They must be waiting in `meet`."""
    ranks.gather([True, False, False])
    return _exchange(ranks, {})


def _exchange(ranks: Ranks, own: State) -> list[State]:
    data = safetensors.numpy.save(own)
    return [safetensors.numpy.load(ranks.broadcast(data, rank)) for rank in range(1, ranks.count)]
