"""Sevens for PettingZoo, Gymnasium and Stable-Baselines3. Importing this registers it."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from ..rules.options import ENV_VERSION
from . import sevens_v0

if TYPE_CHECKING:
    from .sb3 import SevensVecEnv

__all__ = ["make_sb3_vec_env", "sevens_v0"]

pettingzoo.register("aec", f"sevens/sevens-v{ENV_VERSION}", sevens_v0.env)
pettingzoo.register("parallel", f"sevens/sevens-v{ENV_VERSION}", sevens_v0.parallel_env)
# The environment checks call order itself, and Gymnasium's wrappers would hide `action_masks`.
gymnasium.register(
    f"Sevens-v{ENV_VERSION}",
    entry_point=f"{__name__}.single:SevensEnv",
    vector_entry_point=f"{__name__}.vector:SevensVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)


def make_sb3_vec_env(
    num_envs: int = 256, seed: int | None = None, **options: Any
) -> "SevensVecEnv":
    """A Stable-Baselines3 `VecEnv` of `num_envs` tables. It takes the options of `Sevens-v0`."""
    from .sb3 import SevensVecEnv  # Stable-Baselines3 imports torch.

    return SevensVecEnv(num_envs, seed, **options)
