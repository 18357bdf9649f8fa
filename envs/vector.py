"""The Gymnasium vector environment: many learners' tables, stepped by the compiled engine."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..agents.lineups import OpponentsLike
from ..render.frames import RENDER_METADATA
from ..rules.cards import ACTIONS
from ..support.compiled import Flags, Floats, Ints, Rows
from ..support.errors import UserError, check_choice
from .learner_tables import Info, LearnerTables, Masks
from .spaces import unit_box
from .tables import ResetOptions


class SevensVectorEnv(VectorEnv[Floats, Any, Rows]):
    """`num_envs` copies of `SevensEnv`, with its options, in any of the three autoreset modes."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        check_choice("autoreset_mode", name, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(name)
        self.metadata = RENDER_METADATA | {"autoreset_mode": self.autoreset_mode}
        self._tables = LearnerTables(num_envs, **options)
        self.num_envs = int(num_envs)
        self.options, self.render_mode = self._tables.options, self._tables.render_mode
        self.single_observation_space = unit_box(self._tables.observation_size)
        self.single_action_space = Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: ResetOptions = None
    ) -> tuple[Floats, Info]:
        """Deal at every table, or those of `options["reset_mask"]`; see `SevensEnv.reset`."""
        self._tables.reset(self._chosen_rows((options or {}).get("reset_mask")), seed, options)
        super().reset(seed=None if seed is None else int(seed))
        observations, masks = self._tables.observe()
        return observations, self._info(masks, self._flags(False), self._flags(True))

    def step(self, actions: Any) -> tuple[Floats, Rows, Flags, Flags, Info]:
        """Make a move at every table, and deal again as the autoreset mode says."""
        tables = self._tables
        if self.autoreset_mode == AutoresetMode.DISABLED and tables.paid.any():
            raise UserError(
                f"The game at table {tables.paid.argmax()} is over, and autoreset is disabled. "
                "Call reset(options={'reset_mask': terminations})."
            )
        rewards, ended, illegal, winners, cards_left = tables.step(actions)
        ending = _at(ended, winner=winners, cards_left=cards_left) if ended.any() else {}
        if ending and self.autoreset_mode == AutoresetMode.SAME_STEP:
            ending = self._final(ended, illegal, ending)
            illegal = illegal & ~ended
            tables.reset(ended.nonzero()[0])
        observations, masks = tables.observe()
        info = self._info(masks, illegal, self._flags(True)) | ending
        return observations, rewards, ended, self._flags(False), info

    def action_masks(self) -> Masks:
        """int8[num_envs, 53]: the legal actions."""
        return self._tables.observe()[1]

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat other opponents at each table from its next deal on."""
        self._tables.set_opponents(opponents)

    def render(self) -> tuple[Any, ...] | None:
        """Every table, as its learner sees it."""
        frames = tuple(self._tables.render(row) for row in range(self.num_envs))
        return None if frames[0] is None else frames

    def _chosen_rows(self, reset_mask: Any) -> Ints:
        if reset_mask is None:
            return self._tables.rows
        chosen = np.asarray(reset_mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise UserError(f"reset_mask must hold a bool for each of the {self.num_envs} tables.")
        if not chosen.all():
            self._tables.require_start()
        return chosen.nonzero()[0]

    def _flags(self, value: bool) -> Flags:
        return np.full(self.num_envs, value)

    def _info(self, masks: Masks, illegal: Flags, present: Flags) -> Info:
        seats, players = self._tables.learner.copy(), self._tables.players.copy()
        return _at(present, action_mask=masks, seat=seats, players=players, illegal_move=illegal)

    def _final(self, ended: Flags, illegal: Flags, results: Info) -> Info:
        """The last observations and infos of games that are about to be dealt over."""
        rows = ended.nonzero()[0]
        final_obs = np.full(self.num_envs, None)
        masks = np.zeros((self.num_envs, ACTIONS), np.int8)
        observations, masks[rows] = self._tables.observe(rows)
        final_obs[rows] = np.fromiter(observations, object, len(rows))
        final_info = self._info(masks, illegal & ended, ended) | results
        return _at(ended, final_obs=final_obs, final_info=final_info)


def _at(present: Flags, **values: Any) -> Info:
    """Batched info, in which `_key` tells which tables have `key`."""
    return values | {f"_{key}": present.copy() for key in values}
