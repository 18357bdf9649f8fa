"""Sevens for PettingZoo, Gymnasium and Stable-Baselines3. Importing this registers it."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from . import sevens_v0, sevens_v1
from .self_play import make_self_play_env

if TYPE_CHECKING:
    from .sb3 import SevensVecEnv

__all__ = ["make_sb3_vec_env", "make_self_play_env", "sevens_v0", "sevens_v1"]


def make_sb3_vec_env(
    num_envs: int = 256, seed: int | None = None, **options: Any
) -> "SevensVecEnv":
    """A Stable-Baselines3 `VecEnv` of `num_envs` tables.

    It takes the options of `Sevens-v1`, but for `observation_keys`.
    """
    from .sb3 import SevensVecEnv  # Stable-Baselines3 imports torch.

    return SevensVecEnv(num_envs, seed, **options)


def _register(version: str, single: str, vector: str) -> None:
    zoo_id, module = f"sevens/sevens-{version}", f"{__name__}.sevens_{version}"
    pettingzoo.register("aec", zoo_id, f"{module}:env")
    pettingzoo.register("parallel", zoo_id, f"{module}:parallel_env")
    # The environment checks call order itself, and Gymnasium's wrappers would hide `action_masks`.
    gymnasium.register(
        f"Sevens-{version}",
        entry_point=f"{__name__}.{single}",
        vector_entry_point=f"{__name__}.{vector}",
        order_enforce=False,
        disable_env_checker=True,
    )


_register("v0", single="sevens_v0:SevensEnvV0", vector="sevens_v0:SevensVectorEnvV0")
_register("v1", single="single:SevensEnv", vector="vector:SevensVectorEnv")
