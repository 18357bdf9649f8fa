"""The Gymnasium environment: one learner, with its opponents inside."""

from typing import Any

import gymnasium
import numpy as np

from ..agents.lineups import OpponentsLike
from ..render.frames import RENDER_METADATA
from ..rules.cards import ACTIONS
from ..support.compiled import Floats
from ..support.errors import UserError
from .learner_tables import Info, LearnerTables, Masks
from .spaces import as_action, unit_box
from .tables import ResetOptions


class SevensEnv(gymnasium.Env[Floats, Any]):
    """An episode is one game. It takes `opponents`, `seat` and the keywords of `Options`."""

    metadata = RENDER_METADATA

    def __init__(self, **options: Any) -> None:
        self._tables = LearnerTables(1, **options)
        self.options, self.render_mode = self._tables.options, self._tables.render_mode
        self.observation_space = unit_box(self._tables.observation_size)
        # A plain space, since Stable-Baselines3 pickles it into every saved model.
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)

    def reset(
        self, *, seed: int | None = None, options: ResetOptions = None
    ) -> tuple[Floats, Info]:
        """Deal a new game. `options` may give its `hands` and the learner's `seat`."""
        self._tables.reset(self._tables.rows, seed, options)
        super().reset(seed=None if seed is None else int(seed))
        observations, masks = self._tables.observe()
        return observations[0], self._tables.infos(masks)[0]

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Info]:
        """Make a move, and play on to the learner's next turn or the end."""
        if self._tables.paid[0]:
            raise UserError("The game is over. Call reset() to deal another.")
        step = self._tables.step(np.array([as_action(action)]))
        observations, masks = self._tables.observe()
        info = self._tables.infos(masks, step)[0]
        return observations[0], step.rewards.item(), step.ended.item(), False, info

    def action_masks(self) -> Masks:
        """int8[53]: the legal actions."""
        mask: Masks = self._tables.observe()[1][0]
        return mask

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat other opponents from the next `reset` on."""
        self._tables.set_opponents(opponents)

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._tables.render(0)
