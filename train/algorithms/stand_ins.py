"""Who plays in the playouts of training."""

from collections.abc import Sequence

from ...agents import load
from ...agents.agent import Agent, check_rules, in_loop
from ...rules.variants import Rules
from ...support.errors import UserError


def stand_in(playout: str, rules: Rules) -> Agent:
    """The agent that the setting `playout` names."""
    if playout == "seated":
        raise UserError("The algorithm playouts needs a quick playout agent, and not seated.")
    agent = load(playout)
    if not in_loop(agent):
        raise UserError(f"{playout} is too slow for playout. Name a heuristic or a lookup policy.")
    check_rules(agent, rules)
    return agent


def with_stand_ins(agents: Sequence[Agent], quick: Agent | None) -> list[Agent]:
    """The agents, with the `quick` one, if any, for those that the compiled loop cannot play."""
    return [agent if in_loop(agent) or not quick else quick for agent in agents]
