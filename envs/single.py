"""The Gymnasium environment: one learner, with its opponents inside."""

from typing import Any

import gymnasium
import numpy as np

from ..render.frames import RENDER_METADATA
from ..rules.cards import ACTIONS
from ..support.compiled import Floats
from ..support.errors import UserError
from .bases import LearnerEnv
from .boundary import ResetOptions, as_action, as_keys, as_request
from .learner_tables import LearnerTables
from .spaces import Keys, Masks, observation_space, packed
from .tables import Info


class SevensEnv(LearnerEnv, gymnasium.Env[Any, Any]):
    """An episode is one game. It takes `opponents`, `seat` and the keywords of `Options`.

    With `observation_keys`, an observation is a dict that holds the mask too.
    """

    metadata = RENDER_METADATA

    def __init__(self, *, observation_keys: Keys = None, **options: Any) -> None:
        self._keys = None if observation_keys is None else as_keys(observation_keys)
        self._tables = LearnerTables(1, options, ["observation_keys"])
        self.metadata = dict(self.metadata)  # Gymnasium's vector environments write into it.
        self.observation_space = observation_space(self._tables.observation_size, self._keys)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self._seat = self._players = 0
        # A step is `Tables.move` for one table, in arrays that are made once, or copied.
        self._action, self._viewer = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self._moving, self._illegal, self._over = (np.ones(1, np.bool_) for _ in range(3))
        self._observations = np.zeros((1, self._tables.observation_size), np.float32)
        self._masks = np.zeros((1, ACTIONS), np.int8)

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[Any, Info]:
        """Deal a new game. `options` may give its `hands` and the learner's `seat`."""
        tables = self._tables
        with tables.lock:
            seed = self.np_random_seed if seed is None and not tables.seeded else seed
            seen = tables.reset(tables.rows, seed, as_request(options, self.options, "seat"))
            super().reset(seed=None if seed is None else int(seed))
            self._seat, self._players = seen.seats.item(), tables.players.item()
            return self._shown(seen.observations[0], seen.masks[0], illegal=False, ended=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make a move, and play on to the learner's next turn or the end."""
        tables, rows = self._tables, self._tables.rows
        with tables.lock:
            self._action[0] = as_action(action)
            tables.require_start()
            if tables.paid.item():
                raise UserError("The game is over. Call reset() to deal another.")
            if tables.options.illegal == "raise":
                tables.refuse_illegal(rows, self._action)
            observations, masks = self._observations.copy(), self._masks.copy()
            outputs = self._illegal, self._viewer, self._over, observations, masks
            tables.advance_into(rows, self._moving, self._action, *outputs)
            illegal, ended = self._illegal.item(), self._over.item()
            reward = tables.pay(rows).item(0, self._seat) if ended else 0.0
            observation, info = self._shown(observations[0], masks[0], illegal, ended)
            if illegal:
                tables.warn_of_illegal(depth=2)
            if tables.render_mode:
                tables.show(rows)
        return observation, reward, ended, False, info

    def action_masks(self) -> Masks:
        """int8[53]: the legal actions."""
        mask: Masks = super().action_masks()[0]
        return mask

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._tables.render(0)

    def _shown(
        self, observation: Floats, mask: Masks, illegal: bool, ended: bool
    ) -> tuple[Any, Info]:
        info = {
            "action_mask": mask,
            "seat": self._seat,
            "players": self._players,
            "illegal_move": illegal,
            **self._tables.first_result(ended),
        }
        return packed(observation, mask, self._keys), info
