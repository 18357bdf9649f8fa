"""An agent that looks its chances up: one row for each information set of a small game."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..nets.tensor_files import parse_tensors, tensor_bytes
from ..rules.core import next_seat
from ..rules.options import table_size
from ..rules.variants import Rules, options_for
from ..rules.view_batch import Knowledge, Views
from ..support.chance import draw
from ..support.compiled import Floats, Ints, Rows, inlined, kernel
from ..support.errors import UserError
from ..support.outputs import check_output, write_output
from ..support.reading import read_bytes
from .agent import Agent, Needs, check_knowledge, with_parts
from .choosing import greedy_slots, sample_slots

SOLUTION_VERSION = 1


@inlined
def followed_by(trail: int, mover: int, move: int) -> int:
    """The hash of a move log, from that of all but its last turn. An empty log's is 0."""
    return draw(trail, mover << 6 | move)


@inlined
def set_key(trail: int, seat: int, hand: int, laid: Ints, own: int, players: int) -> int:
    """The hash of an information set. `laid[own]` is what the seat itself has laid.

    Who laid what tells the rest: who held the sevens, and the hand of a seat that is out.
    """
    key = draw(draw(trail, seat), hand)
    for _ in range(players):
        key = draw(key, laid[own])
        own = next_seat(own, players)
    return key


@kernel
def _keys_of(views: Rows) -> Ints:
    keys = np.empty(len(views), np.int64)
    for i in range(len(views)):
        view, trail = views[i], 0
        for turn in range(view.turns):
            trail = followed_by(
                trail, (view.seat + view.movers[turn]) % view.players, view.moves[turn]
            )
        keys[i] = set_key(trail, view.seat, view.hand, view.laid, 0, view.players)
    return keys


@dataclass(eq=False, repr=False, kw_only=True)
class Solution(Agent):
    """A strategy for every seat of one small game, as `solve` and `nash_conv` find them."""

    players: int
    """The one table size that it plays."""
    rules: Rules
    """The only rules that it plays."""
    _keys: Ints
    _chances: Floats
    nash_conv: float | None = None
    """What `solve` reached."""
    iterations: int = 0
    """How many iterations that took."""
    sample: bool = True
    """Whether it draws its actions by their probabilities, as an equilibrium must."""
    name: str = "solution"

    def probabilities(self, views: Views) -> Floats:
        legal = views.action_masks() != 0
        chances: Floats = legal.astype(np.float32)
        if not (choosing := legal.sum(axis=1) > 1).any():
            return chances
        self._check_rules(views.rules)
        check_knowledge(self, views.knows, "Imitate it with `sevens distil`, and use the pupil.")
        check_players(self, views.rows["players"])
        keys = _keys_of(views.rows)[choosing]
        rows = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        if (self._keys[rows] != keys).any():
            raise UserError(f"{self.name} plays only games that it sees from their first move.")
        # A row holds the chances of the legal actions, lowest first.
        slots = (legal[choosing].cumsum(axis=1) - 1).clip(0)
        chances[choosing] *= np.take_along_axis(self._chances[rows], slots, axis=1)
        return chances

    def act(self, views: Views) -> Ints:
        chances = self.probabilities(views)
        return sample_slots(chances, views.rows) if self.sample else greedy_slots(chances)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.players, self.rules, self.sample)).encode())
        digest.update(self._keys.data)
        digest.update(self._chances.data)
        return f"solution:{digest.hexdigest()}"

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a file, which then names this agent. Another solution there is kept beside it."""
        check_solution_path(file := Path(path).expanduser())
        about = {
            "version": SOLUTION_VERSION,
            "players": self.players,
            "rules": self.rules.to_json(),
            "nash_conv": self.nash_conv,
            "iterations": self.iterations,
            "sample": self.sample,
        }
        arrays: dict[str, Rows] = {"keys": self._keys, "chances": self._chances}
        write_output(file, tensor_bytes(arrays, about), kind=self.fingerprint())
        return file

    def _needs(self) -> Needs:
        return Needs(knowledge=Knowledge.MOVES, guard=False, batch_deals=2048)

    def _check_rules(self, rules: Rules) -> None:
        if rules != self.rules:
            raise UserError(
                f"{self.name} was made for the rules '{self.rules}', and cannot play '{rules}'. "
                f"It needs games played with {options_for(self.rules)}."
            )


def check_players(agent: Agent, sizes: ArrayLike) -> None:
    """Refuse table sizes that a solution, or one inside an agent, was not made for."""
    for part in (each for each in with_parts(agent) if isinstance(each, Solution)):
        if len(others := np.setdiff1d(sizes, own := part.players)):
            raise UserError(f"{part.name} was made for {own} players, not {others[0]}. Seat {own}.")


def check_solution_path(path: Path) -> None:
    """Refuse a name that would not load, and a file that is neither empty nor a solution."""
    if path.suffix in (".zip", ".py", ".toml"):
        raise UserError(f"{path} would not load as a solution. End its name in .safetensors.")
    if not (path.is_file() and holds_solution(path)):
        check_output(path, "Choose another name.", kind="solution")


def holds_solution(path: Path) -> bool:
    """Whether a file is a solution's. A policy file has the same container, but other arrays."""
    head = read_bytes(path, 1024)
    return all(f'"{name}":{{"dtype"'.encode() in head for name in ("keys", "chances"))


def read_solution(path: Path) -> Solution:
    """Load a solution."""
    arrays, about = parse_tensors(read_bytes(path), path, "solution", SOLUTION_VERSION)
    try:
        keys, chances, rules = arrays["keys"], arrays["chances"], Rules.of(**about["rules"])
        if (keys.dtype.name, chances.dtype.name, chances.ndim) != ("int64", "float32", 2):
            raise TypeError
        return Solution(
            players=table_size(about["players"], rules),
            rules=rules,
            _keys=keys,
            _chances=chances,
            nash_conv=about["nash_conv"],
            iterations=about["iterations"],
            sample=about["sample"],
            name=str(path),
        )
    except (KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged: its header describes no solution.") from error
