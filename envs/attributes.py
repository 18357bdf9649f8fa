"""Attributes that other libraries assign to an environment, and expect to take effect."""

from collections.abc import Mapping, Set
from copy import copy
from enum import Enum
from os import PathLike, fspath
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from ..agents.loading import load
from .tables import Tables


class DealsByGenerator:
    """An environment whose deals are fixed by assigning `np_random`, as they are by a seed."""

    _tables: Tables
    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    @property
    def np_random(self) -> np.random.Generator:
        """A generator, as Gymnasium has it. Assign one to fix every deal from the next on."""
        if self._np_random is None:
            self._np_random, self._np_random_seed = gymnasium.utils.seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._tables.seed_from(value)
        self._np_random, self._np_random_seed = value, -1


class StorableSpec:
    """A Gymnasium environment whose `spec` holds its keywords in forms that JSON has."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """What `gymnasium.make` needs to make the same environment again."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec = copy(spec)
        if spec is not None:
            spec.kwargs = {name: _storable(name, value) for name, value in spec.kwargs.items()}


def _storable(name: str, value: Any) -> Any:
    """A keyword's value that means the same. Agents and functions stay as they are."""
    if isinstance(value, Set) and name == "opponents":
        # These weights are drawn from as the set is, so the same seed gives the same games.
        agents = {given: load(given) for given in value}
        order = sorted(
            value, key=lambda each: (agents[each].name, agents[each].fingerprint() or "")
        )
        value = dict.fromkeys(order, 1)
    match value:
        case Mapping():
            return {_storable("", key): _storable("", item) for key, item in value.items()}
        case Set() | range() | list() | tuple():
            return [_storable("", item) for item in value]
        case np.ndarray() | np.generic():
            return value.tolist()
        case PathLike():
            return fspath(value)
        case Enum():
            return value.value
    return value
