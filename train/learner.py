"""The learner: an algorithm, its opponents, and how far it has come."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..agents.policy import Policy
from ..agents.seating.loop import CALLER
from ..nets.kinds.architecture import Architecture, Weights
from ..nets.kinds.registry import KINDS
from ..rules.game_batch import Games
from ..rules.options import Options, Reward
from ..support.chance import stream
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from ..support.user_code import import_object, names_code
from .algorithms import algorithm_class
from .algorithms.algorithm import Batch, Task
from .algorithms.first_network import starting_point
from .names import located
from .opponents import Lineups, OpponentMix
from .parallel.ranks import Ranks
from .settings import UNNAMED, Settings, budget_spent, rules_of

if TYPE_CHECKING:
    from .sb3.insides import Model

_WARM_UP_GAMES = 4


@dataclass
class Counters:
    """How far a run has come. With the settings, they decide all that is drawn next."""

    steps: int = 0
    updates: int = 0
    games: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Episodes:
    """How the G games of a batch went for the learner."""

    payoffs: Floats
    """[G]: the mean over its seats."""
    decisions: Ints
    """[G]: the sum over its seats."""


class Learner:
    """All the state of a run that is not on disk. Relative paths count from `origin`."""

    def __init__(
        self, settings: Settings, architecture: Architecture, weights: Weights | None, origin: Path
    ) -> None:
        if architecture.kind == "custom" and settings.network == UNNAMED:
            raise UserError(
                "The network was a class, which files cannot hold. Pass it again as network=."
            )
        self.settings, self.ranks, self.counters = settings, Ranks(), Counters()
        self._key = stream(settings.seed, "train")
        self._reward = _reward_function(settings.reward, origin)
        self.opponents = OpponentMix(settings, origin)
        task = Task(
            settings=_with_located_paths(settings, origin),
            architecture=architecture,
            options=Options(
                settings.players, settings.view, self._reward, rules=rules_of(settings)
            ),
            weights=weights,
        )
        self.algorithm = algorithm_class(settings.algorithm)(task)

    @property
    def policy(self) -> Policy:
        """The learner as it plays now."""
        return self.algorithm.policy

    @cached_property
    def ppo(self) -> "Model":
        """The learner as a `MaskablePPO`, which is how callbacks see any algorithm."""
        return self.algorithm.sb3_model()

    @property
    def spent(self) -> float:
        """The share of the budget that is used."""
        return budget_spent(self.settings, self.counters.steps, self.counters.seconds)

    def passed(self, marks: int, before: float) -> bool:
        """Whether one of `marks` evenly spaced points lies between the share `before` and now."""
        return int(self.spent * marks) > int(before * marks)

    def warm_up(self) -> None:
        """Compile the kernels on a few games that count for nothing."""
        batch, _ = self._deal(np.arange(_WARM_UP_GAMES), np.random.default_rng(0))
        self.algorithm.warm_up(batch)

    def update(self, after_play: Callable[[Episodes], None] | None = None) -> dict[str, float]:
        """Play a batch of games and learn from it. Returns timings and losses, for the logs."""
        settings, counters, ranks = self.settings, self.counters, self.ranks
        started = time.perf_counter()
        rng = np.random.default_rng([settings.seed, counters.updates, ranks.rank])
        numbers = counters.games + ranks.rank * settings.games + np.arange(settings.games)
        batch, lineups = self._deal(numbers, rng)
        experience = self.algorithm.play(batch)
        played = time.perf_counter()

        results = self.opponents.pool_results(lineups, batch)
        totals = ranks.gather([len(experience.rows), *results.flat]).sum(axis=0)
        self.opponents.record(totals[1:].reshape(results.shape))
        counters.steps += int(totals[0])
        counters.games += ranks.count * settings.games
        counters.updates += 1
        payoffs = self._payoffs(batch)
        if after_play:
            after_play(Episodes(payoffs, np.bincount(experience.rows, minlength=len(payoffs))))

        return self.algorithm.update(experience, batch) | {
            "rollout/payoff": float(payoffs.mean()),
            "time/simulate": played - started - experience.infer_seconds,
            "time/infer": experience.infer_seconds,
            "time/learn": time.perf_counter() - played,
        }

    def _deal(self, numbers: Ints, rng: np.random.Generator) -> tuple[Batch, Lineups]:
        seed = int(rng.integers(1 << 62))
        lineups = self.opponents.draw(len(numbers), rng)
        games = Games.dealt(self._key, numbers, lineups.players, self.algorithm.task.options.rules)
        batch = Batch(
            games=games,
            seats=lineups.seats_of(games),
            opponents=lineups.opponents,
            spent=self.spent,
            rng=rng,
            seed=seed,
            ranks=self.ranks,
        )
        return batch, lineups

    def _payoffs(self, batch: Batch) -> Floats:
        mine = batch.held_by(CALLER)
        paid = batch.games.payoffs(batch.games.all_rows(), self._reward)
        return np.asarray((paid * mine).sum(axis=1) / mine.sum(axis=1), np.float32)


def new_learner(settings: Settings, origin: Path = Path()) -> Learner:
    """A learner at step 0, with fresh weights or those of `settings.init`."""
    start = starting_point(settings, origin)
    learner = Learner(start.settings, start.architecture, start.weights, origin)
    if learner.opponents.uses_pool:
        learner.opponents.add_snapshot(learner.policy, 0)
    return learner


def warn_of_ignored_settings(learner: Learner) -> None:
    """Name the settings that are not at their defaults, and that this run will not read."""
    settings, ignored = learner.settings, list(learner.algorithm.ignored_settings)
    if settings.network != "mlp":
        ignored += ["layers", "activation"]
    if learner.policy.architecture.kind not in KINDS:
        ignored.append("width")
    if changed := [name for name in ignored if getattr(settings, name) != getattr(Settings, name)]:
        warnings.warn(
            f"With this algorithm and network, nothing reads {', '.join(changed)}.", stacklevel=1
        )


def _with_located_paths(settings: Settings, origin: Path) -> Settings:
    paths: dict[str, Any] = {}
    if isinstance(settings.network, str) and names_code(settings.network):
        paths["network"] = located(settings.network, origin)
    if isinstance(settings.teacher, str) and settings.teacher != UNNAMED:
        paths["teacher"] = located(settings.teacher, origin)
    return replace(settings, **paths)


def _reward_function(reward: Reward, origin: Path) -> Reward:
    if callable(reward) or not names_code(reward):
        return reward
    function: Reward = import_object(located(reward, origin))
    if not callable(function):
        raise UserError(f"The reward {reward} must be a function of the finished games.")
    return function
