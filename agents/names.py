"""What an agent's name says: `[label=]TARGET[,switch[=value]...]`. Nothing is loaded here."""

import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from ..support.errors import UserError, suggestion
from ..support.reading import exists
from ..support.user_code import names_code
from .heuristics import HEURISTICS
from .shipped import SHIPPED

POLICY_FILE = "policy.safetensors"
POLICY_SWITCHES = ("sample", "greedy", "network")
SEARCHERS = {"search": ("base", "redeals"), "sleuth": ("base", "model", "redeals")}
BUILT_IN = (*HEURISTICS, *SHIPPED, *SEARCHERS)

# The switches whose value is itself a name, of an agent or of code.
_NAMING = ("base", "model", "network")
_SWITCHES = re.compile(r"(,\s*[\w-]+(=[^,]*)?)*")
_HERE = Path()


@dataclass(frozen=True)
class Name:
    """The parts of a name. `str` puts them together again."""

    label: str
    """What results are to call the agent, or nothing."""
    target: str
    """A built-in name, a path, or `file.py:name`."""
    switches: dict[str, str]
    """Each one's value, or nothing. A searcher's `base` and `model` come with their own."""

    def __str__(self) -> str:
        switches = (
            f",{key}={value}" if value else f",{key}" for key, value in self.switches.items()
        )
        return "".join([self.label and f"{self.label}=", self.target, *switches])

    def check_switches(self, *known: str) -> None:
        """Refuse any other switch."""
        for key in self.switches.keys() - known:
            cure = f"{suggestion(key, known)} It takes {', '.join(known) or 'none'}."
            raise UserError(f"{self.target} has no switch '{key}'.{cure}")


def parse_name(text: str, origin: Path = _HERE) -> Name:
    """The parts of a name, whose paths may count from `origin` as well as from here.

    Labels and paths may hold `=` and `,`, so a reading that finds something wins. Of several, the
    shortest label wins: `swift,sampel=smarty` is `swift` with a wrong switch, and not `smarty`.
    """
    signs = [sign.end() for sign in re.finditer("=", text)]
    starts = [0, *(start for start in signs if not _ends_in_switch(text[: start - 1]))]
    commas = [comma.start() for comma in re.finditer(",", text)]
    ends = [end for end in (*commas, len(text)) if _SWITCHES.fullmatch(text, end)]
    readings = [(start, end) for start in starts for end in reversed(ends) if start <= end]
    found = (each for each in readings if can_be_found(text[slice(*each)], origin))
    start, end = next(found, (max(start for start in starts if start <= ends[0]), ends[0]))
    target = text[start:end]
    return Name(text[: max(start - 1, 0)], target, _switches(target, text[end:]))


def can_be_found(target: str, origin: Path = _HERE) -> bool:
    """Whether a target is built in, or leads to a file from here or from `origin`."""
    file = _file_of(target)
    return target in BUILT_IN or exists(file) or (bool(file) and exists(str(origin / file)))


def located(text: str, origin: Path) -> str:
    """The name of an agent or of code, with its relative paths counted from `origin`.

    A path that leads nowhere from there is left to count from the working folder.
    """
    if origin.resolve() == Path.cwd().resolve():
        return text
    return _with_paths(text, origin, lambda path: str(origin / path))


def seen_from(folder: Path, text: str) -> str:
    """The inverse of `located`: a name whose relative paths count from `folder`, not from here."""

    def moved(path: str) -> str:
        if Path(path).is_absolute():
            return path
        relative = Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
        return f"./{relative}" if relative in BUILT_IN else relative

    return _with_paths(text, _HERE, moved)


def _with_paths(text: str, origin: Path, change: Callable[[str], str]) -> str:
    """A name with a change to each of its paths that leads somewhere from `origin`."""
    name = parse_name(text, origin)
    inner = {k: _with_paths(v, origin, change) for k, v in name.switches.items() if k in _NAMING}
    name, file = replace(name, switches=name.switches | inner), _file_of(name.target)
    if file and name.target not in BUILT_IN and os.path.exists(origin / file):  # noqa: PTH110
        name = replace(name, target=change(file) + name.target[len(file) :])
    return str(name)


def runs_no_code(text: str) -> bool:
    """Whether a name is sure to import and start nothing, so that a stranger may have chosen it."""
    name = parse_name(text)
    is_folder = os.path.isdir(os.path.expanduser(name.target))  # noqa: PTH111, PTH112
    is_data = name.target.endswith(".safetensors") and not is_folder
    harmless = name.target in BUILT_IN or is_data or exists(f"{name.target}/{POLICY_FILE}")
    inner = (value for key, value in name.switches.items() if key in _NAMING)
    return harmless and not names_code(name.target) and all(map(runs_no_code, inner))


def expand(text: str) -> list[str]:
    """The names that a glob matches, with numbers in rising order; any other name as it is."""
    if not re.search(r"[*?\[]", text) or can_be_found(parse_name(text).target):
        return [text]
    # A pattern may end like a switch, as in runs/lr=1,seed=*, so only a policy's count as such.
    ending = re.search(f"(,({'|'.join(POLICY_SWITCHES)})(=[^,]*)?)*$", text)
    pattern = text[: ending.start()] if ending else text
    paths = glob.glob(os.path.expanduser(pattern), recursive=True)  # noqa: PTH111, PTH207
    if not paths and re.search(r"[*?]", pattern):
        cure = "Check the path, and give a glob no label." if "=" in pattern else "Check the path."
        raise UserError(f"Nothing matches {pattern}. {cure}")
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path))
    return [path + text[len(pattern) :] for path in paths] or [text]


def _file_of(target: str) -> str:
    file, _, name = target.rpartition(":")
    return file if names_code(target) and name.isidentifier() else target


def _ends_in_switch(label: str) -> bool:
    """Whether what looks like a label is a name up to a switch, even a misspelt one."""
    _, comma, word = label.rpartition(",")
    return bool(comma and get_close_matches(word.strip(), (*_NAMING, "sample"), cutoff=0.8))


def _switches(target: str, text: str) -> dict[str, str]:
    """A searcher hands a policy's switch to the agent named before it, or else to its base."""
    own, handed_on, owner = dict[str, str](), dict[str, str](), "base"
    for switch in text.split(",")[1:]:
        key, _, value = switch.strip().partition("=")
        if target in SEARCHERS and key in POLICY_SWITCHES:
            handed_on[owner] = f"{handed_on.get(owner, '')},{switch}"
        elif key in own:
            raise UserError(f"{target} is given the switch '{key}' twice. Leave one out.")
        else:
            own[key], owner = value, key if key in _NAMING else owner
    for owner, switches in handed_on.items():
        if not own.get(owner):
            raise UserError(f"The switch '{switches[1:]}' is a policy's. Name one with ,{owner}=.")
        own[owner] += switches
    return own
