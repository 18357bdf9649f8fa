"""The part of a MaskablePPO model that chooses, as a policy."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..agents.choosing import TIE
from ..agents.policy import Policy
from ..agents.sb3_models import ModelPlayer
from ..nets.positions import every_turn
from ..support.errors import UserError


class Actor(nn.Module):
    """Observations to logits, through the model's VecNormalize if it has one."""

    def __init__(self, policy: Any, normaliser: Any) -> None:
        super().__init__()
        self.features, self.body = policy.pi_features_extractor, policy.mlp_extractor
        self.head, self.clip = policy.action_net, normaliser and normaliser.clip_obs
        if normaliser:
            scale = (normaliser.obs_rms.var + normaliser.epsilon) ** -0.5
            for name, numbers in {"centre": normaliser.obs_rms.mean, "scale": scale}.items():
                self.register_buffer(name, torch.tensor(np.float32(numbers), device=policy.device))

    def forward(self, seen: Tensor) -> Tensor:
        if self.clip:
            seen = (seen - self.centre) * self.scale  # type: ignore[operator]
            if self.clip < np.inf:  # A clamp, in operations that the graph has.
                seen = self.clip - (2 * self.clip - (seen + self.clip).relu()).relu()
        logits: Tensor = self.head(self.body.forward_actor(self.features(seen)))
        return logits


def actor_of(player: ModelPlayer) -> Policy:
    """A policy that has been seen to make the model's moves."""
    try:
        actor = Actor(getattr(player.model, "policy", player.model), player.normaliser)
    except AttributeError as error:
        raise _unmatched(player) from error
    policy = Policy.from_module(actor, player.view, rules=player.rules, name=player.name)
    views = every_turn(10, rules=policy.options.rules)
    actions, scores = policy.scores(views)
    tied = scores >= scores.max(axis=1, keepdims=True) - TIE
    if not (tied & (actions == player.act(views)[:, None])).any(axis=1).all():
        raise _unmatched(player)
    return policy


def _unmatched(player: ModelPlayer) -> UserError:
    return UserError(
        f"This {player.name} chooses its moves with code of its own, beyond the layers of its "
        "actor. Put that code in a torch module, and export Policy.from_module of it."
    )
