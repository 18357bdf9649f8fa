"""The agents of a match or a league: loaded once each, and told apart by name."""

import os
from collections.abc import Mapping, Sequence
from itertools import count

from ..agents.agent import Agent
from ..agents.asking import Fault
from ..agents.loading import AgentLike, renamed
from ..agents.seating.lineups import load_distinct
from ..rules.core import MAX_PLAYERS, MIN_PLAYERS
from ..support.compiled import Ints
from ..support.errors import UserError
from ..support.option_advice import spelled


def enter(agents: Sequence[AgentLike], *, copies: bool = False) -> list[Agent]:
    """An agent for each one given. A repeated name gets a number, unless it is one of `copies`."""
    if isinstance(agents, str):
        raise UserError(f"Give a list of agents, such as [{agents!r}, 'smarty', 'smarty'].")
    if isinstance(agents, Mapping):
        raise UserError("Give the agents as a list. To name one, write a label, as in 'a=smarty'.")
    given = [os.fspath(agent) if isinstance(agent, os.PathLike) else agent for agent in agents]
    loaded, indices = load_distinct(given)
    named: dict[str, Agent] = {}
    entered = []
    for agent in (loaded[index] for index in indices):
        tried = (agent.name if n == 1 else f"{agent.name} #{n}" for n in count(1))
        name = next(n for n in tried if n not in named or (copies and _alike(named[n], agent)))
        named[name] = agent
        entered.append(agent if name == agent.name else renamed(agent, name))
    return entered


def enter_table(agents: Sequence[AgentLike]) -> list[Agent]:
    """An agent for each seat of one table. Copies keep their name."""
    if not isinstance(agents, str) and not MIN_PLAYERS <= len(agents) <= MAX_PLAYERS:
        league = spelled(command="`sevens league`", python="league()")
        raise UserError(
            f"A table needs {MIN_PLAYERS} to {MAX_PLAYERS} agents, one a seat, not {len(agents)}. "
            f"Repeat a name to fill seats, or use {league}."
        )
    return enter(agents, copies=True)


def fault_kinds(faults: Ints) -> dict[str, int]:
    """An agent's counts in the order of `Fault`, by name and without the zeros."""
    return {kind.name.lower(): int(n) for kind, n in zip(Fault, faults, strict=True) if n}


def _alike(one: Agent, other: Agent) -> bool:
    if one is other:
        return True
    fingerprint = one.fingerprint()
    return bool(fingerprint) and fingerprint == other.fingerprint()
