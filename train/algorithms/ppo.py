"""sb3-contrib's MaskablePPO, fitted to whole games of several seats. Its update is unchanged."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor

from ...agents.policy import Policy
from ...agents.policy_file import write_policy
from ...rules.cards import ACTIONS
from ...rules.observations import OBSERVATION_SIZES
from ..collector import Rollout, log_softmax
from ..settings import Settings, scheduled
from .advantages import Targets
from .critic import Critic


class ActorCritic(MaskableActorCriticPolicy):
    """Our networks in the shape that MaskablePPO trains."""

    def __init__(self, learner: Policy, critic: Critic | None, device: torch.device) -> None:
        size = OBSERVATION_SIZES[learner.options.view]
        super().__init__(spaces.Box(0, 1, (size,)), spaces.Discrete(ACTIONS), lambda _: 0.0)
        self.learner, self.actor, self.critic = learner, learner.network, critic
        self.to(device)
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-5, fused=True)

    def _build(self, lr_schedule: Any) -> None:
        """Build none of the stock layers."""

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Values [N], the log probabilities of `actions`, and entropies [N].

        In place of masks over 53 actions come the playable cards [N, 8], and `actions` index
        those cards, flattened. So a decision may have several.
        """
        inputs, critic_inputs = obs
        log_probs = log_softmax(self.actor(inputs, action_masks))
        entropy = -(log_probs.exp() * log_probs).sum(dim=1)
        values = torch.zeros_like(entropy) if self.critic is None else self.critic(critic_inputs)
        return values, log_probs.flatten()[actions], entropy

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, None]:
        """Actions for environments' observations, as evaluation callbacks ask for them."""
        self.set_training_mode(False)
        player = replace(self.learner, sample=not deterministic)
        return player.predict(observation, action_masks), None


class Minibatches:
    """One update's decisions, in the place of a rollout buffer."""

    def __init__(
        self,
        rollout: Rollout,
        targets: Targets,
        count: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        self._rollout, self._targets, self._count = rollout, targets, count
        self._rng, self._device = rng, device
        self.values, self.returns = targets.values, targets.returns
        self.advantages = targets.advantages[targets.judged]

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """`count` minibatches of nearly equal size, so that none is left with a single row."""
        rollout, targets = self._rollout, self._targets
        for rows in np.array_split(self._rng.permutation(len(targets.decisions)), self._count):
            decisions = targets.decisions[rows]
            actions = np.flatnonzero(targets.judged.take(rows, axis=0))
            observations: Any = (
                self._rows_of(rollout.inputs.numpy(), decisions),
                self._rows_of(targets.critic_inputs.numpy(), rows),
            )
            yield MaskableRolloutBufferSamples(
                observations=observations,
                actions=torch.from_numpy(actions).to(self._device),
                old_values=self._rows_of(targets.values, rows),
                old_log_prob=self._rows_of(rollout.log_probs, decisions).flatten()[actions],
                advantages=self._rows_of(targets.advantages, rows).flatten()[actions],
                returns=self._rows_of(targets.returns, rows),
                action_masks=self._rows_of(rollout.cards, decisions),
            )

    def _rows_of(self, array: np.ndarray, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(array.take(rows, axis=0)).to(self._device)


def minibatch_count(decisions: list[int], batch_size: int) -> int:
    """How many minibatches every worker makes of its decisions; none has under two rows."""
    return min(max(round(sum(decisions) / len(decisions) / batch_size), 1), min(decisions) // 2)


class SevensPPO(MaskablePPO):
    """MaskablePPO that is handed its decisions, where the stock one steps an environment."""

    def __init__(self, settings: Settings, policy: ActorCritic) -> None:
        no_env: Any = None
        super().__init__(
            ActorCritic,
            no_env,
            learning_rate=settings.learning_rate,
            n_steps=1,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            normalize_advantage=settings.normalize_advantage,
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

    def prepare_update(self, minibatches: Any, spent: float) -> None:
        """Set what the next `train()` learns from, and how far the schedules have come."""
        self.rollout_buffer = minibatches
        self._current_progress_remaining = 1 - spent
        self.ent_coef = scheduled(self.settings, "ent_coef", spent)

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        """Write a policy file where a callback asks for a zip, which nothing could load."""
        actor_critic: Any = self.policy
        file = Path(f"{str(path).removesuffix('.zip')}.safetensors")
        write_policy(replace(actor_critic.learner, training={"steps": self.num_timesteps}), file)
