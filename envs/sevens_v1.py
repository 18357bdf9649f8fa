"""The PettingZoo environments, under the usual names: `env`, `raw_env` and `parallel_env`."""

from .aec import SevensAECEnv
from .parallel import SevensParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = SevensAECEnv
parallel_env = SevensParallelEnv
