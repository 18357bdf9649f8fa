"""The agents of a match or a league: loaded once each, and told apart by name."""

import glob
import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from ..agents.agent import Agent, Fault
from ..agents.loading import AgentLike, load, renamed
from ..support.compiled import Ints
from ..support.errors import UserError


def enter(agents: Sequence[AgentLike], *, copies: bool = False) -> list[Agent]:
    """An agent for each one given. A repeated name gets a number, unless it is one of `copies`."""
    if isinstance(agents, str):
        raise UserError(f"Give a list of agents, such as [{agents!r}, 'smarty', 'smarty'].")
    keys = [os.fspath(a) if isinstance(a, str | os.PathLike) else id(a) for a in agents]
    loaded = {key: load(agent) for key, agent in dict(zip(keys, agents, strict=True)).items()}
    named: dict[str, Agent] = {}
    entered = []
    for agent in (loaded[key] for key in keys):
        names = (agent.name if n == 1 else f"{agent.name} #{n}" for n in count(1))
        name = next(n for n in names if n not in named or (copies and _alike(named[n], agent)))
        named[name] = agent
        entered.append(agent if name == agent.name else renamed(agent, name))
    return entered


def expand(agent: AgentLike) -> list[AgentLike]:
    """The paths that a glob matches, with numbers in rising order; anything else as it is."""
    pattern = os.fspath(agent) if isinstance(agent, str | os.PathLike) else ""
    if not re.search(r"[*?\[]", pattern) or Path(pattern).exists():
        return [agent]
    pattern, switches = re.findall(r"(.*?)((?:,sample|,network=[^,]*)*)$", pattern, re.DOTALL)[0]
    paths = glob.glob(os.path.expanduser(pattern), recursive=True)  # noqa: PTH111, PTH207
    if not paths and "*" in pattern and "=" not in pattern:
        raise UserError(f"Nothing matches {pattern}. Check the path.")
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path))
    return [path + switches for path in paths] or [agent]


def fault_kinds(faults: Ints) -> dict[str, int]:
    """An agent's counts in the order of `Fault`, by name and without the zeros."""
    return {kind.name.lower(): int(n) for kind, n in zip(Fault, faults, strict=True) if n}


def _alike(one: Agent, other: Agent) -> bool:
    return one is other or (one.fingerprint() or one) == other.fingerprint()
