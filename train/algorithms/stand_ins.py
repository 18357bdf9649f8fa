"""Who plays in the playouts of training."""

from collections.abc import Sequence

from ...agents.agent import Agent, in_loop
from ...agents.heuristics import Heuristic


def with_stand_ins(agents: Sequence[Agent], playout: str) -> list[Agent]:
    """The agents, with the heuristic `playout` for any that the compiled loop cannot play."""
    if playout == "seated":
        return list(agents)
    return [agent if in_loop(agent) else Heuristic(playout) for agent in agents]
