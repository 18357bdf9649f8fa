"""Agents by name: `[label=]AGENT[,switch[=value]...]`, the same everywhere."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..rules.view import View
from ..support.errors import UserError, suggestion
from ..support.reading import read_bytes
from ..support.user_code import names_code
from .agent import Agent
from .heuristics import HEURISTICS, Heuristic
from .hosting.bot_commands import holds_a_bot
from .hosting.python_bots import PythonBot
from .mixture import Mixing, members_in
from .names import BUILT_IN, POLICY_FILE, POLICY_SWITCHES, SEARCHERS, Name, can_be_found, parse_name
from .policy import read_policy
from .sb3_models import ModelPlayer, is_model
from .shipped import SHIPPED, shipped_file
from .solution import holds_solution, read_solution

MOVE_TIMEOUT = 5.0

AgentLike = str | os.PathLike[str] | Agent | Callable[[View], Any]

_KINDS = (
    f"Use one of {', '.join(BUILT_IN)}, a policy or mixture file, a run or bot folder, "
    "or file.py:name."
)


class Mixture(Mixing):
    """An agent that draws one of `members` for each game, and lets that one play all of it.

    `members` maps agents, named as for `load`, to their weights. A list weighs them alike. Each
    seat draws for itself, by its views' `keys`.
    """

    def __init__(
        self,
        members: Mapping[Any, float] | Sequence[AgentLike],
        *,
        name: str = "mixture",
        move_timeout: float = MOVE_TIMEOUT,
    ) -> None:
        super().__init__(members, partial(load, move_timeout=move_timeout), name)


def load(agent: AgentLike, *, move_timeout: float = MOVE_TIMEOUT) -> Agent:
    """The agent that a name stands for. Agents pass through, and a function becomes one.

    A name is a built-in one, a policy, solution or mixture file, a run folder, `my_bot.py:name` or
    a bot folder. `label=` before it renames the agent. After it, a policy takes `,sample`,
    `,greedy` and `,network=net.py:Class`. `search` takes `,base=AGENT` and `,redeals=N`, and
    `sleuth` takes those and `,model=AGENT`. `move_timeout` is the seconds that an outside program
    may take over a move.
    """
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        return ModelPlayer(agent) if is_model(agent) else PythonBot(agent)
    name = parse_name(os.fspath(agent))
    return renamed(_load(name, move_timeout), name.label or os.fspath(agent))


def renamed(agent: Agent, name: str) -> Agent:
    """The same player under another name."""
    other = copy.copy(agent)
    other.name = name
    return other


def _load(name: Name, move_timeout: float) -> Agent:
    target = name.target
    if target in SEARCHERS:
        return _searcher(name, move_timeout)
    if (path := Path(target)).suffix == ".toml" and can_be_found(target):
        name.check_switches()
        with members_in(path.expanduser()) as members:
            return Mixture(members, move_timeout=move_timeout)
    if policy_file := _policy_file(target):
        if holds_solution(policy_file):
            return _solution(name, policy_file)
        name.check_switches(*POLICY_SWITCHES)
        return read_policy(policy_file, name.switches.get("network"), sample=_samples(name))
    if not (can_be_found(target) or names_code(target)):
        raise _not_found(target)
    name.check_switches()
    if target in HEURISTICS:
        return Heuristic(target)
    if names_code(target):
        return PythonBot(reference=target)
    return _program(Path(target).expanduser(), move_timeout)


def _searcher(name: Name, move_timeout: float) -> Agent:
    # These have kernels of their own, so they are imported on use.
    from .search.monte_carlo import Search
    from .search.sleuth import Sleuth

    name.check_switches(*SEARCHERS[name.target])
    given: dict[str, Any] = dict(name.switches)
    for switch in sorted(given.keys() - {"redeals"}):
        if not given[switch]:
            raise UserError(f"The switch '{switch}' needs an agent, as in ,{switch}=smarty.")
        given[switch] = load(given[switch], move_timeout=move_timeout)
    return Sleuth(**given) if name.target == "sleuth" else Search(**given)


def _solution(name: Name, file: Path) -> Agent:
    name.check_switches("sample", "greedy")
    solution = read_solution(file)
    if (sample := _samples(name)) is not None:
        solution.sample = sample
    return solution


def _samples(name: Name) -> bool | None:
    """Whether a name asks for sampling or for greedy play. None leaves it to the file."""
    given = [switch for switch in ("sample", "greedy") if switch in name.switches]
    if len(given) > 1:
        raise UserError(f"{name.target} can sample or be greedy. Leave one of the switches out.")
    if given and name.switches[given[0]]:
        raise UserError(f"The switch '{given[0]}' takes no value. Write {name.target},{given[0]}.")
    return given == ["sample"] if given else None


def _policy_file(target: str) -> Path | None:
    if target in SHIPPED:
        return shipped_file(target)
    if target in BUILT_IN or names_code(target) or not can_be_found(target):
        return None
    path = Path(target).expanduser()
    if path.is_dir():
        return path / POLICY_FILE if (path / POLICY_FILE).exists() else None
    if path.suffix == ".py":
        function = "play" if path.name == "policy.py" else "my_function"
        raise UserError(f"Name the bot inside {target} too, as in {target}:{function}.")
    if path.suffix == ".zip":
        raise UserError(
            f"{target} is a zip. Convert a MaskablePPO model with `sevens import`, "
            "or unpack an entry and name its folder."
        )
    if path.suffix != ".safetensors" and read_bytes(path, 9)[8:] != b"{":
        raise UserError(f"The file {target} is not an agent. {_KINDS}")
    return path


def _program(folder: Path, move_timeout: float) -> Agent:
    if holds_a_bot(folder):
        from .hosting.program_bots import ProgramBot

        return ProgramBot(folder, move_timeout)
    if (module := folder / "policy.py").exists():
        raise UserError(f"{folder} holds a module. Name its function, as in {module}:play.")
    if (folder / "settings.toml").exists():
        latest = "".join(f", or name {file}" for file in sorted(folder.glob("snapshots/*"))[-1:])
        raise UserError(
            f"The run in {folder} is not finished. Use `sevens train --resume`{latest}."
        )
    raise UserError(
        f"{folder} is not an agent: it holds no {POLICY_FILE}, bot.toml, bot.exe or executable bot."
    )


def _not_found(target: str) -> UserError:
    if Path(target).suffix or os.sep in target:
        return UserError(f"Cannot find the agent {target}: no such file or folder. Check the path.")
    cure = suggestion(target, BUILT_IN) or f" {_KINDS}"
    return UserError(f"Unknown agent '{target}'.{cure}")
