"""Sevens for PettingZoo, Gymnasium and Stable-Baselines3. Importing this registers it."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from . import sevens_v1
from .self_play import make_self_play_env

if TYPE_CHECKING:
    from .sb3 import SevensVecEnv

__all__ = ["make_sb3_vec_env", "make_self_play_env", "sevens_v1"]


def make_sb3_vec_env(
    num_envs: int = 256, seed: int | None = None, **options: Any
) -> "SevensVecEnv":
    """A Stable-Baselines3 `VecEnv` of `num_envs` tables.

    It takes the options of `Sevens-v1`, but for `observation_keys`.
    """
    from .sb3 import SevensVecEnv  # Stable-Baselines3 imports torch.

    return SevensVecEnv(num_envs, seed, **options)


pettingzoo.register("aec", "sevens/sevens-v1", f"{__name__}.sevens_v1:env")
pettingzoo.register("parallel", "sevens/sevens-v1", f"{__name__}.sevens_v1:parallel_env")
# The environment checks call order itself, and Gymnasium's wrappers would hide `action_masks`.
gymnasium.register(
    "Sevens-v1",
    entry_point=f"{__name__}.single:SevensEnv",
    vector_entry_point=f"{__name__}.vector:SevensVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
