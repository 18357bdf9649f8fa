"""The agents of a match or a league: loaded once each, and told apart by name."""

import os
from collections.abc import Sequence
from itertools import count

from ..agents.agent import Agent
from ..agents.loading import AgentLike, load, renamed
from ..rules.errors import UserError


def enter(agents: Sequence[AgentLike]) -> list[Agent]:
    """An agent for each one given. Copies are one object, and others never share a name."""
    if isinstance(agents, str):
        raise UserError(f"Give a list of agents, such as [{agents!r}, 'smarty', 'smarty'].")
    keys = [os.fspath(a) if isinstance(a, str | os.PathLike) else id(a) for a in agents]
    loaded = {key: load(agent) for key, agent in dict(zip(keys, agents, strict=True)).items()}
    named: dict[str, Agent] = {}
    for key, agent in loaded.items():
        names = (agent.name if n == 1 else f"{agent.name} #{n}" for n in count(1))
        name = next(name for name in names if name not in named or alike(named[name], agent))
        loaded[key] = named.setdefault(name, agent if name == agent.name else renamed(agent, name))
    return [loaded[key] for key in keys]


def alike(one: Agent, other: Agent) -> bool:
    """Whether two agents are known to play alike."""
    return one is other or (one.fingerprint() or one) == other.fingerprint()
