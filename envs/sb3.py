"""The Stable-Baselines3 vector environment. Importing it imports torch."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ..rules.cards import ACTIONS
from ..support.compiled import Floats, Ints, Rows
from ..support.errors import UserError
from .bases import LearnerEnv
from .boundary import ANY_GAME, GAME_OPTIONS, as_request
from .learner_tables import LearnerTables
from .spaces import unit_box
from .tables import Info

_TABLE_METHODS = ("action_masks", "render", "set_opponents")


class SevensVecEnv(LearnerEnv, VecEnv):
    """`num_envs` copies of `SevensEnv`. It reports episodes as `Monitor` does, and wins too.

    As is that library's custom, what concerns a game's end is only in its last info.
    """

    def __init__(self, num_envs: int, seed: int | None = None, **options: Any) -> None:
        self._tables = LearnerTables(num_envs, options, copies=4)
        super().__init__(int(num_envs), unit_box(self._tables.observation_size), Discrete(ACTIONS))
        self._seeds[0] = seed
        self._lengths = np.zeros(num_envs, np.int64)
        self._created = time.time()
        self._actions: Rows | None = None
        # Each table's mask, as its latest info holds it. `MaskablePPO` asks for them at every step.
        self._masks = list(np.zeros((num_envs, ACTIONS), np.int8))
        self._first_infos: list[Info] = [{}] * self.num_envs

    def reset(self) -> Floats:
        """Deal at every table, with the seed and options that were set since the last reset."""
        tables, seed, options = self._tables, self._seeds[0], self._options
        self._reset_seeds()
        self._reset_options()
        requests = [as_request(given, self.options, "seat") for given in options]
        if len(requests) != self.num_envs:
            raise UserError(f"set_options() takes one dict, or a list of {self.num_envs}.")
        with tables.lock:
            if all(request == ANY_GAME for request in requests):
                tables.deal(tables.rows, seed)
            else:
                for row, request in zip(tables.rows[:, None], requests, strict=True):
                    tables.deal(row, seed, request)
            self._lengths[:] = 0
            return self._start(tables.rows)

    def step_async(self, actions: Rows) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Make a move at every table, and deal again at once where that ends the game."""
        tables = self._tables
        with tables.lock:
            moved = tables.move(self._actions)
            rewards = tables.rewards(moved)
            observations, self._masks = moved.seen.observations, list(moved.seen.masks)
            # Python's dicts take most of a step's time, and copying one is the quickest way to it.
            infos = list(map(dict.copy, self._first_infos))
            for info, mask in zip(infos, self._masks, strict=True):
                info["action_mask"] = mask
            for row in moved.illegal.nonzero()[0].tolist():
                infos[row]["illegal_move"] = True
            self._lengths += 1
            if len(rows := moved.ended_rows):
                self._report(rows, observations, rewards, infos)
                tables.deal(rows)
                observations[rows] = self._start(rows)
        return observations, rewards.astype(np.float32), moved.ended, infos

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute for each table. A method acts on its table alone, as in `env_method`."""
        if attr_name in _TABLE_METHODS:
            return [partial(self._call_at, row, attr_name) for row in self._rows(indices)]
        return [getattr(self, attr_name) for _ in self._rows(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices, f"set_attr('{attr_name}')")
        if attr_name == "opponents":
            self.set_opponents(value)
        elif attr_name in (*GAME_OPTIONS, "seat"):
            raise UserError(f"{attr_name} is fixed when the environment is made. Make another.")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """Call `action_masks`, `render` or `set_opponents`, as if on separate environments."""
        rows = self._rows(indices)
        if method_name == "action_masks":
            self._tables.require_start()
            return self._masks.copy() if indices is None else [self._masks[row] for row in rows]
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
        return [wrapper_class is Monitor for _ in self._rows(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        """There is nothing to release."""

    def _call_at(self, row: int, method_name: str, *args: Any, **keywords: Any) -> Any:
        return self.env_method(method_name, *args, indices=row, **keywords)[0]

    def _start(self, rows: Ints) -> Floats:
        """The first observations of new deals at `rows`, whose infos go to `reset_infos`."""
        tables = self._tables
        observations, masks, seats = tables.observe(rows)
        tables.show(rows)
        sizes = tables.games.state["players"][rows].tolist()
        for row, mask, seat, size in zip(rows.tolist(), masks, seats.tolist(), sizes, strict=True):
            info = {"action_mask": mask, "seat": seat, "players": size, "illegal_move": False}
            self._first_infos[row], self.reset_infos[row] = info, info.copy()
            self._masks[row] = mask
        return observations

    def _report(self, rows: Ints, observations: Floats, rewards: Rows, infos: list[Info]) -> None:
        """Add the end of their games to the infos of `rows`."""
        now, results = round(time.time() - self._created, 6), self._tables.results(rows)
        columns = (rewards, self._lengths, results["winner"], results["cards_left"])
        endings = zip(*(column[rows].tolist() for column in columns), strict=True)
        for row, last_seen, ending in zip(rows.tolist(), observations[rows], endings, strict=True):
            info, (reward, length, winner, cards_left) = infos[row], ending
            info["winner"], info["cards_left"] = winner, cards_left[: info["players"]]
            info["terminal_observation"], info["TimeLimit.truncated"] = last_seen, False
            info["episode"] = {"r": reward, "l": length, "t": now}
            info["is_success"] = winner == info["seat"]
        self._lengths[rows] = 0

    def _rows(self, indices: VecEnvIndices) -> Sequence[int]:
        if indices is None:
            return range(self.num_envs)
        try:
            return [range(self.num_envs)[row] for row in self._get_indices(indices)]
        except (TypeError, IndexError):
            raise UserError(f"indices must name tables from 0 to {self.num_envs - 1}.") from None

    def _require_all(self, indices: VecEnvIndices, what: str) -> None:
        if set(self._rows(indices)) != set(range(self.num_envs)):
            raise UserError(f"{what} applies to all tables at once. Leave out indices.")
