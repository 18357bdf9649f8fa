"""All that we need of Stable-Baselines3's insides, which tests/train/test_sb3_insides.py pins.

A stock `MaskablePPO` steps an environment for one seat, while we play whole games for several.
So ours has no environment and no buffer of its own, and only its `train` runs. We rely on this:

| Inside | What we do with it |
|---|---|
| `_init_setup_model=False`, the policy's `_build` | build no stock layers and no buffer |
| `rollout_buffer.get`, `.values` and `.returns` | hand `train` our minibatches |
| `_current_progress_remaining`, `_n_updates` | tell `train` how far the schedules have come |
| `_total_timesteps`, `_num_timesteps_at_start` | set what `learn` would, for callbacks |
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from torch import Tensor

from ...agents.policy_file import policy_bytes
from ...rules.cards import ACTIONS
from ...rules.observations import observation_size
from ...support.compiled import Floats
from ...support.outputs import write_output
from ..algorithms.algorithm import Algorithm
from ..algorithms.batch import Batch
from ..algorithms.torch_parts import share_and_clip_gradients
from ..settings import Settings, scheduled

# The attributes that `train` reads, with the setting that each stands for.
SETTING_OF = {"n_epochs": "epochs"} | {
    name: name
    for name in (
        *("learning_rate", "clip_range", "clip_range_vf", "ent_coef", "vf_coef", "gamma"),
        *("gae_lambda", "batch_size", "max_grad_norm", "target_kl", "normalize_advantage"),
    )
}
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

    minibatches: Iterator[Minibatch]
    per_epoch: int
    values: Floats
    returns: Floats

    def get(self, batch_size: int) -> Iterator[Minibatch]:
        return islice(self.minibatches, self.per_epoch)


class ActorCritic(MaskableActorCriticPolicy):
    """The learner as a Stable-Baselines3 policy."""

    def __init__(self, algorithm: Algorithm, evaluate: Evaluate | None = None) -> None:
        size = observation_size(algorithm.task.options.view, algorithm.task.options.rules)
        super().__init__(spaces.Box(0, 1, (size,)), spaces.Discrete(ACTIONS), lambda _: 0.0)
        self.algorithm, self._evaluate = algorithm, evaluate
        if parts := algorithm._torch:
            self._modules.update(parts.modules.items())
            self.optimizer = algorithm.optimizer

    def _build(self, lr_schedule: object) -> None:
        """Build none of the stock layers."""

    def evaluate_actions(
        self, obs: object, actions: Tensor, action_masks: object = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        assert self._evaluate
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
        player = replace(self.algorithm.policy, sample=not deterministic)
        return player.predict(observation, action_masks), None


class StockPPO(MaskablePPO):
    """A `MaskablePPO` with a run's settings, and with no environment or buffer of its own."""

    policy: ActorCritic

    def __init__(self, settings: Settings, policy: ActorCritic) -> None:
        super().__init__(
            ActorCritic,
            None,  # type: ignore[arg-type]
            n_steps=1,
            device=policy.device,
            _init_setup_model=False,
        )
        vars(self).update({name: getattr(settings, own) for name, own in SETTING_OF.items()})
        self.policy, self.n_envs = policy, settings.games
        self.observation_space, self.action_space = policy.observation_space, policy.action_space
        if (limit := settings.clip_range_vf) is not None:
            self.clip_range_vf = lambda _: limit
        self.lr_schedule = lambda left: scheduled(settings, "learning_rate", 1 - left)
        self.clip_range = lambda left: scheduled(settings, "clip_range", 1 - left)
        self.set_logger(Logger(None, []))

    def start_as_learn_does(
        self, steps: int, total: int, episodes: deque[dict[str, float]]
    ) -> None:
        """Set up what callbacks read of a model that is learning, from the step `steps` on."""
        self.num_timesteps = self._num_timesteps_at_start = steps
        self._total_timesteps, self.start_time = total, time.time_ns()
        self.ep_info_buffer, self.ep_success_buffer = episodes, deque()

    def come_to(self, settings: Settings, spent: float, updates: int) -> None:
        """Move along the schedules."""
        self._current_progress_remaining, self._n_updates = 1 - spent, updates * settings.epochs
        self.ent_coef = scheduled(settings, "ent_coef", spent)

    def save(self, path: object, exclude: object = None, include: object = None) -> None:
        """Write a policy file where a callback asks for a zip, which nothing could load."""
        policy = replace(self.policy.algorithm.policy, training={"steps": self.num_timesteps})
        file = Path(f"{str(path).removesuffix('.zip')}.safetensors")
        write_output(file, policy_bytes(policy), kind="policy")


def stock_update(
    algorithm: Algorithm,
    batch: Batch,
    minibatches: Iterator[Minibatch],
    *,
    per_epoch: int,
    evaluate: Evaluate,
    values: Floats,
    returns: Floats,
) -> dict[str, float]:
    """Run `MaskablePPO.train` on these minibatches, and return what it logs.

    `evaluate` gives a minibatch's values, log probabilities and entropies.
    """
    settings = algorithm.settings
    model = StockPPO(settings, ActorCritic(algorithm, evaluate))
    model.rollout_buffer = _Buffer(minibatches, per_epoch, values, returns)  # type: ignore[assignment]
    model.come_to(settings, batch.spent, batch.number)

    def share_and_clip(optimizer: torch.optim.Optimizer, *_: object) -> None:
        share_and_clip_gradients(optimizer, batch.ranks, settings.max_grad_norm)

    with ExitStack() as stack:
        if batch.ranks.count > 1:  # `train` would clip each worker's gradient before the mean.
            model.max_grad_norm = math.inf
            stack.enter_context(algorithm.optimizer.register_step_pre_hook(share_and_clip))
        model.train()
    logged: dict[str, float] = model.logger.name_to_value
    return logged | {"train/entropy": -logged["train/entropy_loss"]}
