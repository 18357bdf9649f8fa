"""The Gymnasium environment: one learner, with its opponents inside."""

from typing import Any

import gymnasium
import numpy as np

from ..agents.lineups import OpponentsLike
from ..render.frames import RENDER_METADATA
from ..rules.cards import ACTIONS
from ..rules.core import NO_WINNER
from ..support.compiled import Floats
from ..support.errors import UserError
from .boundary import ResetOptions, as_action, as_keys, as_request
from .kernels import ONLY_A_PASS, observe_first, play_first
from .learner_tables import LearnerTables
from .spaces import Keys, Masks, observation_space, packed
from .tables import Info


class SevensEnv(gymnasium.Env[Any, Any]):
    """An episode is one game. It takes `opponents`, `seat` and the keywords of `Options`.

    With `observation_keys`, an observation is a dict that holds the mask too.
    """

    metadata = RENDER_METADATA

    def __init__(self, *, observation_keys: Keys = None, **options: Any) -> None:
        self._keys = None if observation_keys is None else as_keys(observation_keys)
        self._tables = LearnerTables(1, options, ["observation_keys"])
        self.metadata = dict(self.metadata)  # Gymnasium's vector environments write into it.
        self.options, self.render_mode = self._tables.options, self._tables.render_mode
        self.observation_space = observation_space(self._tables.observation_size, self._keys)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self._seat = self._players = 0

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[Any, Info]:
        """Deal a new game. `options` may give its `hands` and the learner's `seat`."""
        tables = self._tables
        with tables.lock:
            tables.reset(tables.rows, seed, as_request(options, self.options.sizes))
            super().reset(seed=None if seed is None else int(seed))
            self._seat, self._players = tables.learner.item(), tables.players.item()
            observation, mask, _ = self._observe()
            info = self._info(mask, illegal=False, ended=False)
        return packed(observation, mask, self._keys), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make a move, and play on to the learner's next turn or the end."""
        # This is `Tables.move` for one table. Its arrays would cost several times the step.
        tables, action = self._tables, as_action(action)
        with tables.lock:
            tables.require_start()
            if tables.paid[0]:
                raise UserError("The game is over. Call reset() to deal another.")
            if self.options.illegal == "raise":
                tables.refuse_illegal(tables.rows, np.array([action]))
            illegal, _, _ = play_first(tables.games.state, action)
            tables.seating.run(tables.rows)
            observation, mask, ended = self._observe()
            reward = tables.pay(tables.rows).item(0, self._seat) if ended else 0.0
            info = self._info(mask, illegal=illegal, ended=ended)
            if illegal:
                tables.warn_of_illegal(depth=2)
            tables.show(tables.rows)
        return packed(observation, mask, self._keys), reward, ended, False, info

    def action_masks(self) -> Masks:
        """int8[53]: the legal actions."""
        with self._tables.lock:
            self._tables.require_start()
            return self._observe()[1]

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat other opponents from the next `reset` on."""
        self._tables.set_opponents(opponents)

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._tables.render(0)

    def _observe(self) -> tuple[Floats, Masks, bool]:
        """The observation, the mask, and whether the game is over."""
        observation = np.empty(self._tables.observation_size, np.float32)
        mask = np.empty(ACTIONS, np.int8)
        winner = observe_first(self._tables.games.state, self._seat, ONLY_A_PASS, observation, mask)
        return observation, mask, winner != NO_WINNER

    def _info(self, mask: Masks, *, illegal: bool, ended: bool) -> Info:
        return {
            "action_mask": mask,
            "seat": self._seat,
            "players": self._players,
            "illegal_move": illegal,
            **self._result(ended),
        }

    def _result(self, ended: bool) -> Info:
        return self._tables.first_result(ended=ended)
