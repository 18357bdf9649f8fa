"""A MaskablePPO model as a player, and what tells that one learned on our own observations."""

import inspect
import threading
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..rules.decoding import LAYOUTS, observed_views
from ..rules.observations import HAND, LAID_BY, TABLE
from ..rules.options import Options
from ..rules.variants import Rules
from ..rules.view_batch import Knowledge, Views
from ..support.compiled import Ints
from ..support.errors import UserError
from .agent import Agent, Needs, check_knowledge, check_trained_under

# A model keeps its latest distribution in an attribute, so two threads would swap their moves.
_ONE_AT_A_TIME = threading.Lock()


def is_model(thing: object) -> bool:
    """Whether something is a Stable-Baselines3 model, or the policy of one."""
    looks_so = hasattr(thing, "predict") and hasattr(thing, "observation_space")
    return looks_so and not isinstance(thing, Agent)


def saw_our_observations(low: ArrayLike, high: ArrayLike, latest: Any, normalised: bool) -> bool:
    """Whether a model learned on observations as the environment made them.

    A model keeps the bounds of its observation space, the `latest` observations that it learned
    from, if any, and whether it has ever been under VecNormalize, which may scale rewards alone.
    """
    if np.any(np.not_equal(low, 0)) or np.any(np.not_equal(high, 1)):
        return False
    if latest is None:
        return not normalised
    hand, table = latest[:, HAND:TABLE], latest[:, TABLE:LAID_BY]
    if LAYOUTS[latest.shape[1]][1].shows_standing:  # The table may then have gaps.
        table = np.zeros_like(table)
    try:
        observed_views(np.hstack([hand, table]), None, work_out_masks=True)
    except UserError:
        return False
    return bool(((latest >= 0) & (latest <= 1)).all())


class ModelPlayer(Agent):
    """A model that takes action masks. It plays greedily, and as it is at that moment."""

    def __init__(self, model: Any) -> None:
        self.model, self.name = model, type(model).__name__
        space = model.observation_space
        size = space.shape[0] if len(space.shape or ()) == 1 else 0
        if size not in LAYOUTS or "action_masks" not in inspect.signature(model.predict).parameters:
            raise UserError(
                f"This {self.name} cannot play. Give a MaskablePPO model that was trained on "
                "unwrapped Sevens observations."
            )
        self.view, self._preset = LAYOUTS[size]
        self._told = _rules_of_environment(model)
        latest, original = (getattr(model, n, None) for n in ("_last_obs", "_last_original_obs"))
        if self.normaliser:
            latest, original = original, None
        if not saw_our_observations(space.low, space.high, latest, original is not None):
            raise UserError(
                f"This {self.name} learned on observations that a wrapper had changed, and does "
                "not hold that change. Load it with its VecNormalize as its env, or write an agent "
                "whose act() makes the change."
            )

    @property
    def normaliser(self) -> Any:
        """The VecNormalize through which it sees observations, or None."""
        wrapper = getattr(self.model, "_vec_normalize_env", None)
        return wrapper if wrapper and wrapper.norm_obs else None

    @property
    def rules(self) -> Rules:
        """Those of its environment, or else what the size of its observations tells."""
        return self._told or self._preset

    def act(self, views: Views) -> Ints:
        check_knowledge(self, views.knows, "Use a model that was trained on the contest view.")
        seen, masks = views.observations(self.view, self._preset), views.action_masks()
        seen = self.normaliser.normalize_obs(seen) if self.normaliser else seen
        with _ONE_AT_A_TIME:
            return np.asarray(self.model.predict(seen, action_masks=masks, deterministic=True)[0])

    def _needs(self) -> Needs:
        return Needs(knowledge=Knowledge.of(self.view, self._preset), holds_gil=True)

    def _check_rules(self, rules: Rules) -> None:
        if self._told:
            check_trained_under(self.name, self._told, rules)
        elif self._preset.shows_standing != rules.shows_standing:
            check_trained_under(self.name, self._preset, rules)


def _rules_of_environment(model: Any) -> Rules | None:
    with suppress(AttributeError, EOFError, OSError):  # It has none, or one that is closed.
        environment = model.get_env()
        found = environment.has_attr("options") and environment.get_attr("options")[0]
        if isinstance(found, Options):
            return found.rules
    return None
