"""Agents by name: `[label=]AGENT[,switch[=value]...]`, the same everywhere."""

import copy
import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import checkpoints
from ..rules.view import View
from ..support.errors import UserError, suggestion
from ..support.files import exists, read_bytes
from ..support.user_code import names_code
from .agent import Agent
from .heuristics import HEURISTICS, Heuristic
from .hosting.bot_commands import holds_a_bot
from .hosting.python_bots import PythonBot

CHAMPIONS = ("champion", "champion-history", "champion-shichinarabe")
SHIPPED = (*CHAMPIONS, "swift")
BUILT_IN = (*HEURISTICS, *SHIPPED, "search", "sleuth")
POLICY_FILE = "policy.safetensors"
MOVE_TIMEOUT = 5.0

AgentLike = str | os.PathLike[str] | Agent | Callable[[View], Any]

_KINDS = f"Use one of {', '.join(BUILT_IN)}, a policy file, a run or bot folder, or file.py:name."
_LAST_SWITCH = re.compile(r"(?P<rest>.+),(?P<key>[A-Za-z]+)(=(?P<value>[^,]*))?", re.DOTALL)


def load(agent: AgentLike, *, move_timeout: float = MOVE_TIMEOUT) -> Agent:
    """The agent that a name stands for. Agents pass through, and a function becomes one.

    A name is a built-in one, a policy file, a run folder, `my_bot.py:name` or a bot folder.
    `label=` before it renames the agent. After it, a policy takes `,sample` and
    `,network=net.py:Class`, `search` takes `,base=AGENT` and `,redeals=N`, and `sleuth` takes
    those and `,model=AGENT`.
    `move_timeout` is the seconds that an outside program may take over a move.
    """
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        return PythonBot(agent)
    label, target, switches = parse_name(os.fspath(agent))
    if label != os.fspath(agent) and label.startswith(("search,", "sleuth,")):
        word = label.rpartition(",")[2]
        cure = suggestion(word, ("base", "model"))
        warnings.warn(
            f"'{word}' is no switch, so this plays as {target}, under the label {label}.{cure}",
            stacklevel=2,
        )
    return renamed(_load(target, switches, move_timeout), label)


def renamed(agent: Agent, name: str) -> Agent:
    """The same player under another name."""
    other = copy.copy(agent)
    other.name = name
    return other


def parse_name(text: str) -> tuple[str, str, dict[str, str]]:
    """A name's label (the name itself if it has none), target and switches.

    Labels and paths may hold `=` and `,`, so a reading that finds something wins.
    """
    target, switches = text, dict[str, str]()
    while _split_label(target) is None and (last := _LAST_SWITCH.fullmatch(target)):
        target, switches[last["key"]] = last["rest"], last["value"] or ""
    label, target = _split_label(target) or target.rpartition("=")[::2]
    return label or text, target, switches


def _split_label(text: str) -> tuple[str, str] | None:
    starts = [0] + [sign.end() for sign in re.finditer("=", text)]
    for start in starts:
        label, target = text[: max(start - 1, 0)], text[start:]
        if can_be_found(target) and not re.search(",(base|model|network)$", label):
            return label, target
    return None


def can_be_found(target: str) -> bool:
    """Whether a name without its label and switches is built in, or leads to a file."""
    if names_code(target) and target.rpartition(":")[2].isidentifier():
        target = target.rpartition(":")[0]
    return target in BUILT_IN or exists(target)


def _load(target: str, switches: dict[str, str], move_timeout: float) -> Agent:
    # These have kernels of their own, so each is imported on use.
    if target in ("search", "sleuth"):
        from .search.monte_carlo import Search
        from .search.sleuth import Sleuth

        own = ("base", "redeals", *(["model"] if target == "sleuth" else []))
        _check_switches(target, switches, *own, "sample", "network")
        searcher = Sleuth if target == "sleuth" else Search
        return searcher.from_switches(
            _with_inner_switches(switches), lambda name: load(name, move_timeout=move_timeout)
        )
    if policy_file := _policy_file(target):
        from .policy_file import read_policy

        _check_switches(target, switches, "sample", "network")
        if switches.get("sample"):
            raise UserError(f"The switch 'sample' takes no value. Write {target},sample.")
        return read_policy(policy_file, switches.get("network"), sample="sample" in switches)
    if not (can_be_found(target) or names_code(target)):
        raise _not_found(target)
    _check_switches(target, switches)
    if target in HEURISTICS:
        return Heuristic(target)
    if names_code(target):
        return PythonBot.from_file(target)
    return _program(Path(target).expanduser(), move_timeout)


def _with_inner_switches(switches: dict[str, str]) -> dict[str, str]:
    """A policy's switches go to the agent that is named before them, or else to the base."""
    own = {key: value for key, value in switches.items() if key not in ("sample", "network")}
    owner = "base"
    for key, value in reversed(switches.items()):  # They were read from the end of the name.
        if key in ("base", "model"):
            owner = key
        elif key not in own:
            if not own.get(owner):
                raise UserError(f"The switch '{key}' is a policy's. Name one with ,{owner}=.")
            own[owner] += f",{key}={value}"
    return own


def _policy_file(target: str) -> Path | None:
    if target in SHIPPED:
        return Path(checkpoints.__file__).with_name(f"{target}.safetensors")
    if target in BUILT_IN or names_code(target) or not can_be_found(target):
        return None
    path = Path(target).expanduser()
    if path.is_dir():
        return path / POLICY_FILE if (path / POLICY_FILE).exists() else None
    if path.suffix == ".py":
        raise UserError(f"Name the bot inside {target} too, as in {target}:my_function.")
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
        from .hosting.programs import ProgramBot

        return ProgramBot(folder, move_timeout)
    if (folder / "settings.toml").exists():
        latest = "".join(f", or name {file}" for file in sorted(folder.glob("snapshots/*"))[-1:])
        raise UserError(
            f"The run in {folder} is not finished. Use `sevens train --resume`{latest}."
        )
    raise UserError(
        f"{folder} is not an agent: it holds no {POLICY_FILE}, bot.toml, bot.exe or executable bot."
    )


def _check_switches(target: str, switches: dict[str, str], *known: str) -> None:
    for key in switches.keys() - known:
        offered = f"It takes {', '.join(known)}." if known else "It takes none."
        raise UserError(f"{target} has no switch '{key}'. {offered}")


def _not_found(target: str) -> UserError:
    if Path(target).suffix or os.sep in target:
        return UserError(f"Cannot find the agent {target}: no such file or folder. Check the path.")
    cure = suggestion(target, BUILT_IN) or f" {_KINDS}"
    return UserError(f"Unknown agent '{target}'.{cure}")
