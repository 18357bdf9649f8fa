"""The PettingZoo environments, under the names that PettingZoo's own have."""

from .aec import SevensAECEnv
from .parallel import SevensParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = SevensAECEnv
parallel_env = SevensParallelEnv
