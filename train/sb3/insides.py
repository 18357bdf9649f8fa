"""All that we need of Stable-Baselines3's insides, which tests/train/test_sb3_insides.py pins.

A stock `MaskablePPO` steps an environment for one seat, while we play whole games for several.
So ours has no environment and no buffer of its own, and only its `train` runs. We rely on this:

| Inside | What we do with it |
|---|---|
| `_init_setup_model=False`, the policy's `_build` | build no stock layers and no buffer |
| `rollout_buffer.get`, `.values` and `.returns` | hand `train` our minibatches |
| `_current_progress_remaining` | tell `train` how far the schedules have come |
| `_total_timesteps`, `_num_timesteps_at_start` | set what `learn` would, for callbacks |
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from torch import Tensor, nn

from ...agents.policy import Policy
from ...agents.policy_file import write_policy
from ...rules.cards import ACTIONS
from ...rules.observations import observation_size
from ...support.compiled import Floats
from ..settings import Settings, scheduled

Evaluate = Callable[[Any, Tensor], tuple[Tensor, Tensor, Tensor]]


@dataclass(frozen=True)
class Minibatch:
    """What `train` reads of N decisions, in which A actions are judged."""

    observations: object
    """Handed unread to `Evaluate`, with `actions`."""
    actions: Tensor
    """[A]"""
    old_log_prob: Tensor
    """[A]"""
    advantages: Tensor
    """[A]"""
    old_values: Tensor
    """[N]"""
    returns: Tensor
    """[N]"""
    action_masks: None = None
    """Our networks score only legal actions."""


@dataclass(frozen=True)
class _Buffer:
    """What `train` reads of a rollout buffer."""

    epoch: Callable[[], Iterator[Minibatch]]
    values: Floats
    returns: Floats

    def get(self, batch_size: int) -> Iterator[Minibatch]:
        return self.epoch()


class ActorCritic(MaskableActorCriticPolicy):
    """The learner as a Stable-Baselines3 policy."""

    def __init__(self, current: Callable[[], Policy]) -> None:
        size = observation_size(current().options.view, current().options.rules)
        super().__init__(spaces.Box(0, 1, (size,)), spaces.Discrete(ACTIONS), lambda _: 0.0)
        self.current = current

    def _build(self, lr_schedule: object) -> None:
        """Build none of the stock layers."""

    def train_with(
        self, networks: nn.ModuleDict, optimizer: torch.optim.Optimizer, evaluate: Evaluate
    ) -> None:
        """Take on what `train` needs. `evaluate` gives values, log probabilities and entropies."""
        for name, network in networks.items():
            self.add_module(name, network)
        self.optimizer, self._evaluate = optimizer, evaluate

    def evaluate_actions(
        self, obs: object, actions: Tensor, action_masks: object = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        return self._evaluate(obs, actions)

    def predict(
        self,
        observation: Any,
        state: object = None,
        episode_start: object = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, None]:
        """Actions for environments' observations, as evaluation callbacks ask for them."""
        player = replace(self.current(), sample=not deterministic)
        return player.predict(observation, action_masks), None


class Model(MaskablePPO):
    """A `MaskablePPO` that is handed its minibatches."""

    policy: ActorCritic
    batch_size: int

    def __init__(self, settings: Settings, policy: ActorCritic) -> None:
        super().__init__(
            ActorCritic,
            None,  # type: ignore[arg-type]
            learning_rate=settings.learning_rate,
            n_steps=1,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            normalize_advantage=settings.normalize_advantage,
            ent_coef=settings.ent_coef,
            vf_coef=settings.vf_coef,
            max_grad_norm=settings.max_grad_norm,
            target_kl=settings.target_kl,
            device=policy.device,
            _init_setup_model=False,
        )
        self.policy, self.n_envs, self.settings = policy, settings.games, settings
        self.observation_space, self.action_space = policy.observation_space, policy.action_space
        if (limit := settings.clip_range_vf) is not None:
            self.clip_range_vf = lambda _: limit
        self.lr_schedule = lambda left: scheduled(settings, "learning_rate", 1 - left)
        self.clip_range = lambda left: scheduled(settings, "clip_range", 1 - left)
        self.ent_coef_is_scheduled = True
        """False once a callback has taken it over."""
        self.set_logger(Logger(None, []))

    def start_as_learn_does(self, steps: int, episodes: deque[dict[str, float]]) -> None:
        """Set up what callbacks read of a model that is learning, from the step `steps` on."""
        self.num_timesteps = self._num_timesteps_at_start = steps
        self._total_timesteps, self.start_time = self.settings.steps or 0, time.time_ns()
        self.ep_info_buffer, self.ep_success_buffer = episodes, deque()

    def train_on(
        self,
        epoch: Callable[[], Iterator[Minibatch]],
        *,
        values: Floats,
        returns: Floats,
        spent: float,
        before_step: Callable[[float], None] | None,
    ) -> dict[str, float]:
        """Run the stock update on the minibatches of each `epoch()`, and return what it logs.

        `train` would clip each worker's gradient before they are averaged. So if there is a
        `before_step`, that gets `max_grad_norm` and does the clipping.
        """
        self.rollout_buffer = _Buffer(epoch, values, returns)  # type: ignore[assignment]
        self._current_progress_remaining = 1 - spent
        if self.ent_coef_is_scheduled:
            self.ent_coef = scheduled(self.settings, "ent_coef", spent)
        with ExitStack() as stack:
            stack.callback(self.policy.set_training_mode, False)
            if before_step:
                max_norm, self.max_grad_norm = self.max_grad_norm, math.inf
                stack.callback(setattr, self, "max_grad_norm", max_norm)
                optimizer = self.policy.optimizer
                stack.enter_context(
                    optimizer.register_step_pre_hook(lambda *_: before_step(max_norm))
                )
            self.train()
        logged = self.logger.name_to_value
        losses = {key: value for key, value in logged.items() if key.startswith("train/")}
        return losses | {"train/entropy": -losses["train/entropy_loss"]}

    def save(self, path: object, exclude: object = None, include: object = None) -> None:
        """Write a policy file where a callback asks for a zip, which nothing could load."""
        file = Path(f"{str(path).removesuffix('.zip')}.safetensors")
        write_policy(replace(self.policy.current(), training={"steps": self.num_timesteps}), file)
