"""An agent that draws one of its members for each game, and the file that lists them."""

import hashlib
import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..rules.cards import ACTIONS
from ..rules.view_batch import Knowledge, Views
from ..support.chance import draw, fraction
from ..support.compiled import Flags, Floats, Ints, Rows, kernel
from ..support.errors import UserError, check_version
from ..support.limits import LEAGUE_AGENTS
from ..support.outputs import check_output, write_output
from ..support.reading import read_toml
from .agent import Agent, Needs, needs
from .asking import ask, preferences
from .heuristics import HEURISTICS, Heuristic
from .names import located, seen_from
from .policy import Policy, overrides_play
from .solution import Solution

MIXTURE_VERSION = 1
_BEING_READ: ContextVar[tuple[Path, ...]] = ContextVar("mixture files being read", default=())


class Mixing(Agent):
    """All of `Mixture` but how a name becomes an agent, which `load` is given for."""

    members: tuple[Agent, ...]
    """The agents that it draws from. A mixture among those given is replaced by its members."""
    weights: tuple[float, ...]
    """Each member's chance. They sum to 1."""

    def __init__(self, given: Any, load: Callable[[Any], Agent], name: str) -> None:
        if isinstance(given, str) or not isinstance(given, Mapping | Sequence):
            raise UserError('A mixture takes weights, as in {"champion": 0.6, "blocker": 0.4}.')
        LEAGUE_AGENTS.check(len(given), "Like a league, a mixture is too large")
        weights = check_weights(
            [*given.values()] if isinstance(given, Mapping) else [1] * len(given)
        )
        self.name = name
        # What to save for each member: its name as it was given, or else the member itself.
        self._entries: list[tuple[str | Agent, float]] = []
        drawn: list[tuple[Agent, float]] = []
        for each, weight in zip(given, weights, strict=True):
            member, share = load(each), float(weight)
            if isinstance(member, Mixing):
                drawn += zip(member.members, np.multiply(member.weights, share), strict=True)
                whole = sum(part for _, part in member._entries)
                self._entries += [(inner, share * part / whole) for inner, part in member._entries]
            else:
                drawn.append((member, share))
                named = isinstance(each, str | os.PathLike)
                self._entries.append((os.fspath(each) if named else member, share))
        self.members = tuple(member for member, _ in drawn)
        self.weights = tuple(float(share / sum(weights)) for _, share in drawn)

    def act(self, views: Views) -> Ints:
        actions = np.empty(len(views), np.int64)
        for member, its, seen in self._shared_out(views):
            actions[its] = ask(member, seen)
        return actions

    def probabilities(self, views: Views) -> Floats:
        """float32[N, 53]: the preferences of the member that each view's key draws."""
        chances = np.zeros((len(views), ACTIONS), np.float32)
        for member, its, seen in self._shared_out(views):
            stated = preferences(member, seen)
            chances[its] = (
                ask(member, seen)[:, None] == range(ACTIONS) if stated is None else stated
            )
        return chances

    def fingerprint(self) -> str | None:
        parts = [member.fingerprint() for member in self.members]
        digest = hashlib.sha256(repr((parts, self.weights)).encode()).hexdigest()
        return None if None in parts else f"mixture:{digest}"

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a TOML file, which then names this agent, and return its path.

        A member that was given by name is saved by that name. A policy or a solution that was
        given as an object is saved in a file beside this one.
        """
        import tomli_w

        if (file := Path(path).expanduser()).suffix != ".toml":
            raise UserError(f"{file} would not load as a mixture. End its name in .toml.")
        check_output(file, "Choose another name.", kind="mixture")
        names = [_stored_name(entry, file) for entry, _ in self._entries]
        members = dict.fromkeys(names, 0.0)
        for name, (entry, weight) in zip(names, self._entries, strict=True):
            members[name] += weight
            if isinstance(entry, Policy | Solution):
                entry.save(file.with_name(name))
        stored = {"version": MIXTURE_VERSION, "members": members}
        write_output(file, tomli_w.dumps(stored), kind="mixture")
        return file

    def _shared_out(self, views: Views) -> Iterator[tuple[Agent, Flags, Views]]:
        """Each member that is drawn, for which of the views, and those views."""
        if views.knows < Knowledge.MOVES or not views.rows["key"].all():
            raise UserError(
                f"{self.name} keeps to one member for a whole game, and an observation or "
                "input.txt does not tell which game it is from. Seat it in a match or as an "
                "opponent, or ask one of its members."
            )
        rows, sums = views.rows.copy(), np.cumsum(self.weights)
        drawn = (sums / sums[-1]).searchsorted(_spend_keys(rows), side="right")
        for index in np.unique(drawn).tolist():
            yield self.members[index], drawn == index, Views.unchecked(rows)[drawn == index]

    def _parts(self) -> Sequence[Agent]:
        return self.members

    def _needs(self) -> Needs:
        each = [needs(member) for member in self.members]
        return Needs(
            knowledge=max(one.knowledge for one in each),
            guard=False,
            warm_up=all(one.warm_up for one in each),
            batch_deals=min(1024, *(one.batch_deals for one in each)),
            holds_gil=any(one.holds_gil for one in each),
            wants_threads=any(one.wants_threads for one in each),
        )


@kernel
def _spend_keys(views: Rows) -> Rows:
    """A fraction from each view's key. The views get new keys, for members that draw too."""
    fractions = np.empty(len(views))
    for i in range(len(views)):
        fractions[i], views[i].key = fraction(views[i].key), draw(views[i].key, 0)
    return fractions


def check_weights(weights: list[Any]) -> list[float]:
    """Weights that agents can be drawn by."""
    if not (all(isinstance(w, Real) and float(w) >= 0 for w in weights) and 0 < sum(weights) < inf):
        raise UserError(
            f"Agents cannot be drawn with the weights {weights}. "
            "Give at least one agent, and numbers from 0 up that are not all 0."
        )
    return weights


def holds_mixture(path: Path) -> bool:
    """Whether a file is a mixture's, and not some other TOML such as settings."""
    return path.suffix == ".toml" and path.is_file() and "members" in read_toml(path)


@contextmanager
def members_in(path: Path) -> Iterator[dict[str, Any]]:
    """A file's names and weights, to be loaded meanwhile. Its paths count from its folder."""
    if path.resolve() in (outer := _BEING_READ.get()):
        raise UserError("It is a member of itself.")
    stored = read_toml(path)
    check_version(str(path), stored.get("version", 1), MIXTURE_VERSION)
    members = stored.get("members")
    flat = isinstance(members, dict) and not any(isinstance(w, dict) for w in members.values())
    if not (members and flat) or stored.keys() - {"version", "members"}:
        raise UserError(
            f"{path} is not a mixture. That holds only a version, and under [members] a line "
            'such as "runs/first" = 0.6 for each agent, with its name in quotes.'
        )
    token = _BEING_READ.set((*outer, path.resolve()))
    try:
        found = {located(name, path.parent): weight for name, weight in members.items()}
        if len(found) < len(members):
            raise UserError("Two of its names lead to one file. Add up their weights.")
        yield found
    except UserError as error:
        raise UserError(f"In the mixture {path}: {error}") from error
    finally:
        _BEING_READ.reset(token)


def _stored_name(entry: str | Agent, file: Path) -> str:
    if isinstance(entry, str):
        return seen_from(file.parent, entry)
    if type(entry) is Heuristic:
        return HEURISTICS[entry.number]
    if isinstance(entry, Solution) or (isinstance(entry, Policy) and not overrides_play(entry)):
        # By its content, so that it never replaces a member that some mixture still names.
        content = entry.fingerprint() or secrets.token_hex()
        return f"{file.stem}-{hashlib.sha256(content.encode()).hexdigest()[:12]}.safetensors"
    raise UserError(
        f"A file cannot hold the member {entry.name}. Give it to the mixture by a name, "
        "such as my_bot.py:name."
    )
