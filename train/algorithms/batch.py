"""What the training loop hands to an algorithm: its task once, and a batch for each update."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...agents.agent import Agent
from ...nets.kinds.architecture import Architecture, Weights
from ...rules.game_batch import Games
from ...rules.options import Options
from ...support.compiled import Flags, Ints
from ..parallel.ranks import Ranks
from ..settings import Settings


@dataclass(frozen=True)
class Task:
    """What an algorithm is to train."""

    settings: Settings
    """The run's, with paths that lead to their files from the working folder."""
    architecture: Architecture
    options: Options
    """The policy's options. Their reward is a built-in name or the function itself."""
    weights: Weights | None
    """The network's first weights, or None to draw them from the seed."""


@dataclass
class Work:
    """What an algorithm has spent on a batch."""

    rows: list[Ints] = field(default_factory=lambda: [np.zeros(0, np.int64)])
    """End to end, the game of each of the learner's decisions."""
    playouts: int = 0
    infer_seconds: float = 0.0
    learning_rate: float = math.nan


@dataclass(frozen=True)
class Batch:
    """One worker's freshly dealt games of one update."""

    number: int
    """How many updates came before this one."""
    spent: float
    """The share of the budget that they have used."""
    rng: np.random.Generator
    """For the update's draws. It follows from the seed, so a resumed run draws the same."""
    games: Games
    seats: Ints
    """[games, 7]: who sits where: -1 for the learner, else an index into `opponents`."""
    opponents: Sequence[Agent]
    seed: int
    ranks: Ranks
    work: Work = field(default_factory=Work)

    def __len__(self) -> int:
        return len(self.games)

    def held_by(self, sitter: int) -> Flags:
        seated = np.arange(self.seats.shape[1]) < self.games.state["players"][:, None]
        return np.asarray(seated & (self.seats == sitter))

    def count(self, rows: Ints, playouts: int = 0) -> None:
        # `collect` does this. An algorithm that plays the games itself must do so too.
        self.work.rows.append(rows)
        self.work.playouts += playouts
