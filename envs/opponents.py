"""Who sits with the learner."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Agent
from ..agents.loading import AgentLike, load
from ..rules.core import MAX_PLAYERS, MIN_PLAYERS
from ..support.errors import UserError

OpponentsLike = AgentLike | Iterable[AgentLike] | Mapping[AgentLike, float]


@dataclass(frozen=True)
class Opponents:
    """Agents, and each one's chance of each place after the learner."""

    agents: list[Agent]
    thresholds: NDArray[np.float64]
    """[places, agents]: running sums of the chances, which end at 1."""

    @classmethod
    def of(cls, given: Any, players: int) -> "Opponents":
        """One agent for every place, a list in seat order, or a set or weights to draw from."""
        places = players - 1
        if not is_line_up(given):
            agents, weights = _pool(given)
            return cls(agents, _thresholds(np.tile(weights, (places, 1))))
        if len(given) != places:
            raise _wrong_count(f"A table of {players} needs {places}", given)
        # An agent in several seats is loaded once, and asked about all of them in one batch.
        keys = [agent if isinstance(agent, str) else id(agent) for agent in given]
        distinct = dict(zip(keys, given, strict=True))
        chances = np.array([[key == other for other in distinct] for key in keys])
        return cls([load(agent) for agent in distinct.values()], _thresholds(chances))


def is_line_up(given: object) -> bool:
    """Whether opponents are given seat by seat."""
    return isinstance(given, list | tuple)


def players_with(line_up: Any) -> int:
    """The size of the table that a line-up and the learner fill."""
    if not MIN_PLAYERS <= len(line_up) + 1 <= MAX_PLAYERS:
        raise _wrong_count(f"A table needs {MIN_PLAYERS - 1} to {MAX_PLAYERS - 1}", line_up)
    return len(line_up) + 1


def _wrong_count(needs: str, line_up: Any) -> UserError:
    return UserError(
        f"{needs} opponents, not {len(line_up)}. "
        "List that many, or give one agent for every seat, or a set to draw from."
    )


def _pool(given: Any) -> tuple[list[Agent], list[float]]:
    if isinstance(given, Set):
        # A set's order changes from run to run, and seeded games must not.
        agents = sorted(map(load, given), key=lambda agent: (agent.name, agent.fingerprint() or ""))
        given = dict.fromkeys(agents, 1)
    elif not isinstance(given, Mapping):
        return [load(given)], [1]
    weights = list(given.values())
    if not (all(isinstance(w, Real) and 0 <= float(w) < inf for w in weights) and any(weights)):
        raise UserError(
            f"Opponents cannot be drawn with the weights {weights}. "
            "Give at least one agent, and numbers from 0 up that are not all 0."
        )
    return [load(agent) for agent in given], weights


def _thresholds(chances: NDArray[Any]) -> NDArray[np.float64]:
    sums = chances.cumsum(axis=1, dtype=np.float64)
    sums /= sums[:, -1:]
    return sums
