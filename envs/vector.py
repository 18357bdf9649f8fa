"""The Gymnasium vector environment: many learners' tables, stepped by the compiled engine."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..render.frames import RENDER_METADATA
from ..rules.cards import ACTIONS
from ..support.compiled import Flags, Ints, Rows
from ..support.errors import UserError, check_choice
from .bases import LearnerEnv
from .boundary import ResetOptions, as_keys, as_request, as_reset_mask
from .learner_tables import LearnerTables
from .spaces import Keys, Masks, observation_space, packed
from .tables import Info, Moved, Seen


class SevensVectorEnv(LearnerEnv, VectorEnv[Any, Any, Rows]):
    """`num_envs` copies of `SevensEnv`, with its options, in any of the three autoreset modes."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        observation_keys: Keys = None,
        **options: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        check_choice("autoreset_mode", name, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(name)
        self.metadata = RENDER_METADATA | {"autoreset_mode": self.autoreset_mode}
        self._keys = None if observation_keys is None else as_keys(observation_keys)
        others = ["autoreset_mode", "observation_keys"]
        # The bounds of the batch's space take as much memory as several observations.
        self._tables = LearnerTables(num_envs, options, others, copies=6)
        self.num_envs = int(num_envs)
        self.single_observation_space = observation_space(self._tables.observation_size, self._keys)
        self.single_action_space = Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[Any, Info]:
        """Deal at every table, or those of `options["reset_mask"]`; see `SevensEnv.reset`."""
        tables, request = self._tables, as_request(options, self.options, "seat", "reset_mask")
        with tables.lock:
            rows = self._chosen_rows((options or {}).get("reset_mask"))
            seed = self.np_random_seed if seed is None and not tables.seeded else seed
            seen = tables.reset(rows, seed, request)
            super().reset(seed=None if seed is None else int(seed))
            if len(rows) < self.num_envs:
                seen = tables.observe(tables.rows)
            return self._shown(seen, illegal=self._flags(False), ended=self._flags(False))

    def step(self, actions: Any) -> tuple[Any, Rows, Flags, Flags, Info]:
        """Make a move at every table, and deal again as the autoreset mode says."""
        tables = self._tables
        with tables.lock:
            if self.autoreset_mode == AutoresetMode.DISABLED and tables.paid.any():
                raise UserError(
                    f"The game at table {tables.paid.argmax()} is over, and autoreset is disabled. "
                    "Call reset(options={'reset_mask': terminations})."
                )
            moved = tables.move(actions)
            rewards = tables.rewards(moved)
            seen, illegal, ended, rows = moved.seen, moved.illegal, moved.ended, moved.ended_rows
            if self.autoreset_mode == AutoresetMode.SAME_STEP and len(rows):
                final = self._final(moved)
                seen.replace_rows(rows, tables.reset(rows))
                observations, info = self._shown(seen, illegal & ~ended, self._flags(False))
                info |= final
            else:
                observations, info = self._shown(seen, illegal, ended)
        return observations, rewards, ended, self._flags(False), info

    def render(self) -> tuple[Any, ...] | None:
        """Every table, as its learner sees it."""
        return self._tables.render_all()

    def _chosen_rows(self, reset_mask: object) -> Ints:
        if reset_mask is None:
            return self._tables.rows
        chosen = as_reset_mask(reset_mask, self.num_envs)
        if not chosen.all():
            self._tables.require_start()
        return chosen.nonzero()[0]

    def _flags(self, value: bool) -> Flags:
        return np.full(self.num_envs, value)

    def _shown(self, seen: Seen, illegal: Flags, ended: Flags) -> tuple[Any, Info]:
        info = self._info(seen.masks, illegal, ended, present=self._flags(True))
        return packed(seen.observations, seen.masks, self._keys), info

    def _final(self, moved: Moved) -> Info:
        """The last observations and infos of games that are about to be dealt over."""
        rows, ended = moved.ended_rows, moved.ended
        observations, last_masks = moved.seen.observations[rows], moved.seen.masks[rows]
        each = (packed(*seen, self._keys) for seen in zip(observations, last_masks, strict=True))
        final_obs = np.full(self.num_envs, None)
        final_obs[rows] = np.fromiter(each, object, len(rows))
        masks = np.zeros((self.num_envs, ACTIONS), np.int8)
        masks[rows] = last_masks
        final_info = self._info(masks, moved.illegal & ended, ended, present=ended)
        return _batched(ended, final_obs=final_obs, final_info=final_info)

    def _info(self, masks: Masks, illegal: Flags, ended: Flags, present: Flags) -> Info:
        tables = self._tables
        return _batched(
            present,
            action_mask=masks,
            seat=tables.learner.copy(),
            players=tables.players,
            illegal_move=illegal,
            **tables.results(ended.nonzero()[0]),
        )


def _batched(present: Flags, **values: Any) -> Info:
    """Info as Gymnasium batches it, in which `_key` tells which tables have `key`."""
    return values | {f"_{key}": present.copy() for key in values}
