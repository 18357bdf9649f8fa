"""Users' Stable-Baselines3 callbacks. One of their steps is one batch of whole games."""

import time
from collections import deque
from collections.abc import Sequence

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList

from ..envs import make_sb3_vec_env
from .collector import Rollout, learner_payoffs
from .learner import Learner


class Callbacks:
    """Calls the hooks in the order that `MaskablePPO.learn` does."""

    def __init__(self, callbacks: Sequence[BaseCallback], learner: Learner) -> None:
        self.stop_asked = False
        self._all = CallbackList(list(callbacks))
        ppo, settings = learner.ppo, learner.settings
        if callbacks:
            # Evaluation callbacks look at `training_env`. Training itself never steps it.
            ppo.env = make_sb3_vec_env(
                1, players=settings.players, view=settings.view, opening=settings.opening
            )
        # What `learn` would set up, and callbacks read.
        ppo.num_timesteps = ppo._num_timesteps_at_start = learner.progress.steps
        ppo._total_timesteps, ppo.start_time = settings.steps or 0, time.time_ns()
        self._episodes: deque[dict[str, float]] = deque(maxlen=settings.games)
        ppo.ep_info_buffer, ppo.ep_success_buffer = self._episodes, deque()
        self._all.init_callback(ppo)
        self._all.on_training_start({"self": ppo, "total_timesteps": settings.steps or 0}, {})

    def before_rollout(self) -> None:
        """Call `on_rollout_start`."""
        self._all.on_rollout_start()

    def after_rollout(self, rollout: Rollout) -> None:
        """Call `on_step` and `on_rollout_end`, with one finished episode for each game."""
        if not self._all.callbacks:
            return
        rewards = learner_payoffs(rollout)
        lengths = np.bincount(rollout.rows, minlength=len(rewards))
        episodes = zip(rewards.tolist(), lengths.tolist(), strict=True)
        infos = [{"episode": {"r": reward, "l": length}} for reward, length in episodes]
        self._episodes.extend(info["episode"] for info in infos)
        dones = np.ones(len(rewards), bool)
        self._all.update_locals({"rewards": rewards, "dones": dones, "infos": infos})
        self.stop_asked |= not self._all.on_step()
        self._all.on_rollout_end()

    def end(self) -> None:
        """Call `on_training_end`."""
        self._all.on_training_end()
