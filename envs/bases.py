"""What the environments share, with the attributes that other libraries assign to them."""

from collections.abc import Mapping, Set
from copy import copy
from enum import Enum
from os import PathLike, fspath
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from ..agents.loading import AgentLike, load
from ..agents.seating.lineups import OpponentsLike
from ..rules.options import Options
from .boundary import as_render_mode
from .learner_tables import LearnerTables
from .spaces import Masks
from .tables import Tables


class TablesEnv:
    """An environment over `Tables`."""

    _tables: Tables
    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    @property
    def options(self) -> Options:
        """How its games are dealt, shown and scored."""
        return self._tables.options

    @property
    def render_mode(self) -> str | None:
        """What `render` draws: `ansi`, `human`, `rgb_array`, or None for nothing."""
        return self._tables.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._tables.render_mode = as_render_mode(mode)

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


class LearnerEnv(TablesEnv):
    """A single-seat environment. Its `spec` holds its keywords in forms that JSON has."""

    _tables: LearnerTables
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

    def action_masks(self) -> Masks:
        """int8[num_envs, 53]: the legal actions."""
        return self._tables.observe(self._tables.rows).masks

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat other opponents at each table from its next deal on."""
        self._tables.set_opponents(opponents)


def _storable(name: str, value: Any) -> Any:
    """A keyword's value that means the same. Agents and functions stay as they are."""
    if isinstance(value, Set) and name == "opponents":
        # These weights are drawn from as the set is, so the same seed gives the same games.
        value = dict.fromkeys(sorted(value, key=_drawing_order), 1)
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


def _drawing_order(given: AgentLike) -> tuple[str, str]:
    agent = load(given)
    return agent.name, agent.fingerprint() or ""
