"""Version 0 of the environments: version 1, but with a game's result only in its last info.

`env`, `raw_env` and `parallel_env` are the names that PettingZoo's own environments use.
"""

from random import Random
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space

from ..rules.cards import ACTIONS
from ..support.compiled import Flags
from .aec import SevensAECEnv
from .parallel import SevensParallelEnv
from .single import SevensEnv
from .tables import Info, Tables
from .vector import SevensVectorEnv, batched

__all__ = ["env", "parallel_env", "raw_env"]

_SAMPLES = tuple(np.arange(ACTIONS, dtype=np.int64))


class QuickDiscrete(Discrete):
    """`Discrete(53)` with a quick masked sample. Gymnasium's takes longer than several steps."""

    def __init__(self) -> None:
        super().__init__(ACTIONS)
        self._fractions: Random | None = None  # Made on first use, so that earlier copies differ.

    def seed(self, seed: int | None = None) -> Any:
        used = super().seed(seed)
        self._fractions = Random(used)
        return used

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        # Python searches 53 bytes faster than NumPy starts a call.
        flags = mask.tobytes() if isinstance(mask, np.ndarray) else b""
        if len(flags) != ACTIONS or probability is not None or not (legal := flags.count(1)):
            return super().sample(mask, probability)
        action = flags.find(1)
        if legal > 1:
            self._fractions = self._fractions or Random()
            for _ in range(int(self._fractions.random() * legal)):
                action = flags.find(1, action + 1)
        return _SAMPLES[action]


def _first_result(tables: Tables) -> Info:
    result = tables.first_result(ended=True)
    cards_left = result["cards_left"][: tables.players.item()].tolist()
    return {"winner": result["winner"], "cards_left": cards_left}


class SevensAECEnvV0(SevensAECEnv):
    """As `sevens_v1.env`, but only a game's last infos have `winner` and `cards_left`.

    No info has `places`. Its action spaces draw other seeded samples than Gymnasium's `Discrete`.
    """

    metadata = SevensAECEnv.metadata | {"name": "sevens_v0"}

    def _new_action_space(self) -> Space[Any]:
        return QuickDiscrete()

    def _result(self, ended: bool) -> Info:
        return _first_result(self._tables) if ended else {}


class SevensParallelEnvV0(SevensParallelEnv):
    """`sevens_v0.env` as a parallel environment. Each info's `active_agent` is the one on turn."""

    metadata = SevensAECEnvV0.metadata
    _aec_class = SevensAECEnvV0

    def _turn(self, agent: str | None) -> Info:
        return {"active_agent": agent}


class SevensEnvV0(SevensEnv):
    """`gymnasium.make("Sevens-v0")`."""

    def _result(self, ended: bool) -> Info:
        return _first_result(self._tables) if ended else {}


class SevensVectorEnvV0(SevensVectorEnv):
    """`gymnasium.make_vec("Sevens-v0")`."""

    def _results(self, ended: Flags, present: Flags) -> Info:
        if not ended.any():
            return {}
        results = self._tables.results(ended.nonzero()[0])
        return batched(ended, winner=results["winner"], cards_left=results["cards_left"])


env = raw_env = SevensAECEnvV0
parallel_env = SevensParallelEnvV0
