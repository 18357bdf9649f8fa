"""Who sits with a learner: one weighted draw, for environments and for training."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rules.core import MAX_PLAYERS, MIN_PLAYERS, next_seat
from ...support.chance import below, draw, fraction
from ...support.compiled import Ints, Row, Rows, inlined, kernel
from ...support.errors import UserError
from ..agent import Agent
from ..loading import AgentLike, load
from ..mixture import check_weights
from .roster import CALLER

OpponentsLike = AgentLike | Iterable[AgentLike] | Mapping[AgentLike, float]

# In place of the learner's seat: draw one for each game.
ANY_SEAT = -1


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
            return cls(agents, thresholds_of(np.tile(weights, (places, 1))))
        if len(given) != places:
            raise _wrong_count(f"A table of {players} needs {places}", given)
        agents, indices = load_distinct(given)
        return cls(agents, thresholds_of(np.eye(len(agents))[indices]))


def load_distinct(given: Sequence[AgentLike]) -> tuple[list[Agent], list[int]]:
    """The different agents among those given, and the index into them of each one given.

    An agent in several seats is loaded once, and can be asked about all of them in one batch.
    """
    keys = [agent if isinstance(agent, str) else id(agent) for agent in given]
    distinct = dict(zip(keys, given, strict=True))
    index_of = {key: index for index, key in enumerate(distinct)}
    return [load(agent) for agent in distinct.values()], [index_of[key] for key in keys]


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
        agents = _in_fixed_order(given)
        return agents, check_weights([1] * len(agents))
    if not isinstance(given, Mapping):
        return [load(given)], [1]
    weights = check_weights(list(given.values()))
    return [load(agent) for agent in given], weights


def _in_fixed_order(given: Set[AgentLike]) -> list[Agent]:
    """A set's order changes from run to run, and seeded games must not."""
    agents = sorted(map(load, given), key=lambda agent: (agent.name, agent.fingerprint() or ""))
    for one, other in pairwise(agents):
        if one.name == other.name and not (one.fingerprint() or other.fingerprint()):
            raise UserError(
                f"A set has no order, and two of its agents are named '{one.name}', so a seed "
                "would not repeat. Give each its own name, or use dict.fromkeys(agents, 1)."
            )
    return agents


def thresholds_of(chances: NDArray[Any]) -> NDArray[np.float64]:
    """Each row of weights as running sums that end at 1."""
    sums = (chances / chances.max(axis=1, keepdims=True)).cumsum(axis=1, dtype=np.float64)
    return np.asarray(sums / sums[:, -1:])


@inlined
def seat_players(game: Row, wanted: int, thresholds: Rows, seats: Ints) -> int:
    """Fill a game's `seats`: CALLER for the learner, then opponents by their `thresholds`.

    Returns the learner's seat. Draws with negative numbers choose the seats, so they cannot
    collide with those that choose moves.
    """
    seat = learner = below(draw(game.luck, -2), game.players) if wanted == ANY_SEAT else wanted
    for empty in range(len(seats)):
        seats[empty] = CALLER
    for place in range(game.players - 1):
        seat = next_seat(seat, game.players)
        drawn, agent = fraction(draw(game.luck, -3 - place)), 0
        while thresholds[place, agent] <= drawn:
            agent += 1
        seats[seat] = agent
    return learner


@kernel
def draw_seats(
    games: Rows, rows: Ints, wanted: int, thresholds: Rows, learner: Ints, seats: Ints
) -> None:
    """`seat_players` for each of `rows`, with the learner's seats going to `learner`."""
    for row in rows:
        learner[row] = seat_players(games[row], wanted, thresholds, seats[row])
