"""All that the training loop asks of an algorithm. Nothing here needs torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...agents.agent import Agent
from ...agents.policy import Policy
from ...nets.kinds.architecture import Architecture, Weights
from ...rules.game_batch import Games
from ...rules.options import Options
from ...support.compiled import Flags, Ints
from ..parallel.ranks import Ranks
from ..settings import Settings

if TYPE_CHECKING:
    from ..sb3.insides import Model

Arrays = dict[str, NDArray[Any]]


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


@dataclass(frozen=True)
class Batch:
    """This worker's G games of one update, freshly dealt."""

    games: Games
    seats: Ints
    """[G, 7]: who sits where: CALLER for the learner, else an index into `opponents`."""
    opponents: Sequence[Agent]
    spent: float
    """The share of the budget that was used before this update, for `scheduled`."""
    rng: np.random.Generator
    """For all of the update's draws. It follows from the seed, so a checkpoint needs none."""
    seed: int
    """The same for a library that has its own generator."""
    ranks: Ranks
    """The workers, which must all make the same changes to their weights."""

    def held_by(self, sitter: int) -> Flags:
        """[G, 7]: the seats of the learner, or of one opponent."""
        seated = np.arange(self.seats.shape[1]) < self.games.state["players"][:, None]
        return np.asarray(seated & (self.seats == sitter))


class Experience(Protocol):
    """What the loop reads of whatever an algorithm keeps from playing a batch."""

    @property
    def rows(self) -> Ints:
        """[N]: the game of each of the learner's decisions. N is the number of steps."""

    @property
    def infer_seconds(self) -> float:
        """The part of the playing time that went on the learner's network, if that is known."""


Kept = TypeVar("Kept", bound=Experience)


class Algorithm(ABC, Generic[Kept]):
    """A way to learn. The loop deals, seats, counts, evaluates, logs and saves."""

    ignored_settings: tuple[str, ...] = ()
    """Settings that it does not read. A new run that changes one of them draws a warning."""

    def __init__(self, task: Task) -> None:
        self.task, self.settings = task, task.settings

    @property
    @abstractmethod
    def policy(self) -> Policy:
        """The learner as it plays now."""

    @abstractmethod
    def play(self, batch: Batch) -> Kept:
        """Play the batch's games to their end, in place."""

    @abstractmethod
    def update(self, experience: Kept, batch: Batch) -> dict[str, float]:
        """Learn from what `play` returned. The result is logged: name its keys `train/...`."""

    @abstractmethod
    def state_dict(self) -> Arrays:
        """All that an exact resumption needs. The network's keys start with `learner/`."""

    @abstractmethod
    def load_state_dict(self, state: Arrays) -> None:
        """The inverse of `state_dict`. It raises `ValueError` or `LookupError` on a misfit."""

    def warm_up(self, batch: Batch) -> None:
        """Compile kernels before the clock starts, on a few games. It must change no state."""
        self.play(batch)

    def sb3_model(self) -> "Model":
        """What Stable-Baselines3's callbacks get as their `model`."""
        from ..sb3.insides import ActorCritic, Model

        return Model(self.settings, ActorCritic(lambda: self.policy))
