"""The Stable-Baselines3 vector environment. Importing it imports torch."""

import time
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ..agents.lineups import OpponentsLike
from ..rules.cards import ACTIONS
from ..support.compiled import Floats, Ints, Rows
from ..support.errors import UserError
from .learner_tables import Info, LearnerTables, Masks
from .spaces import unit_box


class SevensVecEnv(VecEnv):
    """`num_envs` copies of `SevensEnv`. It reports episodes as `Monitor` does, and wins too."""

    def __init__(self, num_envs: int, seed: int | None = None, **options: Any) -> None:
        self._tables = LearnerTables(num_envs, **options)
        self.options, self.render_mode = self._tables.options, self._tables.render_mode
        super().__init__(int(num_envs), unit_box(self._tables.observation_size), Discrete(ACTIONS))
        self._seeds[0] = seed
        self._lengths = np.zeros(num_envs, np.int64)
        self._created = time.time()

    def reset(self) -> Floats:
        """Deal at every table, with the seed and options that were set since the last reset."""
        tables, seed, options = self._tables, self._seeds[0], self._options
        self._reset_seeds()
        self._reset_options()
        if any(options):
            for row, given in zip(tables.rows[:, None], options, strict=True):
                tables.reset(row, seed, given)
        else:
            tables.reset(tables.rows, seed)
        self._lengths[:] = 0
        observations, masks = tables.observe()
        self.reset_infos = tables.infos(masks)
        return observations

    def step_async(self, actions: Rows) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Make a move at every table, and deal again at once where that ends the game."""
        tables = self._tables
        step = tables.step(self._actions)
        observations, masks = tables.observe()
        infos = tables.infos(masks, step)
        self._lengths += 1
        if len(over := step.ended.nonzero()[0]):
            self._report(over, observations, step.rewards, infos)
            tables.reset(over)
            observations, masks = tables.observe()
            fresh = tables.infos(masks)
            for row in over:
                self.reset_infos[row] = fresh[row]
        return observations, step.rewards.astype(np.float32), step.ended, infos

    def action_masks(self) -> Masks:
        """int8[num_envs, 53]: the legal actions."""
        return self._tables.observe()[1]

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat other opponents at each table from its next deal on."""
        self._tables.set_opponents(opponents)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices, f"set_attr('{attr_name}')")
        if attr_name == "opponents":
            self.set_opponents(value)
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """Call `action_masks`, `render` or `set_opponents`, as if on separate environments."""
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[rows])
        if method_name == "render":
            return [self._tables.render(row) for row in rows]
        if method_name == "set_opponents":
            self._require_all(indices, method_name)
            self.set_opponents(*args, **keywords)
            return [None] * len(rows)
        raise AttributeError(
            f"env_method takes action_masks, render or set_opponents, not '{method_name}'."
        )

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Callers ask about `Monitor` to learn whether `info["episode"]` is there. It is."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        """There is nothing to release."""

    def _report(self, over: Ints, observations: Floats, rewards: Rows, infos: list[Info]) -> None:
        now = round(time.time() - self._created, 6)
        for row, observation in zip(over.tolist(), observations[over], strict=True):
            infos[row] |= {
                "terminal_observation": observation,
                "TimeLimit.truncated": False,
                "episode": {"r": float(rewards[row]), "l": int(self._lengths[row]), "t": now},
                "is_success": infos[row]["winner"] == infos[row]["seat"],
            }
        self._lengths[over] = 0

    def _require_all(self, indices: VecEnvIndices, what: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise UserError(f"{what} applies to all tables at once. Leave out indices.")
