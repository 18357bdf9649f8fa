"""The learner: an algorithm, its opponents, and how far it has come."""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.names import located
from ..agents.policy import Policy
from ..agents.seating.roster import CALLER
from ..rules.game_batch import Games
from ..rules.options import Options
from ..support.chance import stream
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from ..support.limits import check_memory
from ..support.option_advice import option
from ..support.user_code import names_code
from .algorithms.batch import Batch, Task
from .opponent_mix import Lineups, OpponentMix
from .parallel.ranks import Ranks
from .resolving import Plan, resolve, reward_function
from .settings import Settings, budget_spent, forced, rules_of
from .settings.opponent_weights import SELF

_WARM_UP_GAMES = 4
# The most that a decision takes besides the network's inputs, as with a critic of all hands.
_BYTES_A_DECISION = 600

Changes = dict[str, Any]
"""New values of settings, by name. Those of `opponents` are as an environment takes them."""


@dataclass
class Counters:
    """How far a run has come. With the settings, they decide all that is drawn next."""

    steps: int = 0
    updates: int = 0
    games: int = 0
    playouts: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0


class Hooks:
    """The two points of an update at which the leader may change settings. Here it does not."""

    stop_asked = False

    def before_play(self) -> Changes:
        """Before the games are dealt."""
        return {}

    def after_play(self, payoffs: Floats, decisions: Ints) -> Changes:
        """Before learning, with the learner's mean payoff and its decisions in each game."""
        return {}


class Learner:
    """All the state of a run that is not on disk."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings = plan, plan.settings
        self.ranks, self.counters = Ranks(), Counters()
        self.changes: Changes = {}
        """All that hooks have changed so far."""
        self.unsaved: set[str] = set()
        """Those that stand for a function or for agents without names, which no file holds."""
        self._key = stream(plan.settings.seed, "train")
        self.opponents = OpponentMix(plan.settings, plan.origin)
        self.algorithm = plan.algorithm(_task_of(plan))
        self._check_memory()

    @property
    def policy(self) -> Policy:
        """The learner as it plays now."""
        return self.algorithm.policy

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
        with self.algorithm._working_on(batch):
            self.algorithm._warm_up(batch)

    def update(self, hooks: Hooks | None = None) -> dict[str, float]:
        """Play a batch of games and learn from it. Returns timings and losses, for the log."""
        settings, counters, ranks = self.settings, self.counters, self.ranks
        hooks, algorithm = hooks or Hooks(), self.algorithm
        self._follow_the_leader(hooks.before_play())
        started = time.perf_counter()
        rng = np.random.default_rng([settings.seed, counters.updates, ranks.rank])
        numbers = counters.games + ranks.rank * settings.games + np.arange(settings.games)
        batch, lineups = self._deal(numbers, rng)
        with algorithm._working_on(batch):
            experience = algorithm.play(batch)
        if not batch.games.over.all():
            raise UserError("An algorithm's play must finish its games. Call self.collect(batch).")
        played = time.perf_counter()

        decisions = np.bincount(np.concatenate(batch.work.rows), minlength=len(batch))
        results, payoffs = self.opponents.pool_results(lineups, batch), self._payoffs(batch)
        totals = ranks.gather([decisions.sum(), *results.flat]).sum(axis=0)
        self.opponents.record(totals[1:].reshape(results.shape))
        counters.steps += int(totals[0])
        counters.games += ranks.count * settings.games
        counters.updates += 1
        self._follow_the_leader(hooks.after_play(payoffs, decisions))

        with algorithm._working_on(batch, learning=True):
            learned = algorithm.update(experience, batch)
        counters.playouts += int(ranks.gather([batch.work.playouts]).sum())
        numbers_of_play = {
            "train/learning_rate": batch.work.learning_rate,
            "rollout/payoff": float(payoffs.mean()),
            "time/simulate": played - started - batch.work.infer_seconds,
            "time/infer": batch.work.infer_seconds,
            "time/learn": time.perf_counter() - played,
        }
        return {n: v for n, v in (numbers_of_play | _logged(learned)).items() if not math.isnan(v)}

    def change(self, changes: Changes) -> None:
        """Use other values from now on. Each takes the place of any schedule."""
        self.changes |= changes
        values = {name: value for name, value in changes.items() if name != "opponents"}
        values |= {f"final_{name}": None for name in values}
        self.algorithm._take_on(forced(self.algorithm.settings, values))
        if "opponents" in changes:
            self.opponents.replace_all(changes["opponents"])

    def _follow_the_leader(self, changes: Changes) -> None:
        if self.ranks.count > 1:
            sent = self.ranks.broadcast(json.dumps(changes).encode() if changes else b"")
            changes = json.loads(sent or b"{}")
        if changes:
            self.change(changes)

    def _deal(self, numbers: Ints, rng: np.random.Generator) -> tuple[Batch, Lineups]:
        seed = int(rng.integers(1 << 62))
        lineups = self.opponents.draw(len(numbers), rng)
        games = Games.dealt(self._key, numbers, lineups.players, self.algorithm.task.options.rules)
        batch = Batch(
            number=self.counters.updates,
            spent=self.spent,
            rng=rng,
            games=games,
            seats=lineups.seats_of(games),
            opponents=lineups.opponents,
            seed=seed,
            ranks=self.ranks,
        )
        return batch, lineups

    def _payoffs(self, batch: Batch) -> Floats:
        mine = batch.held_by(CALLER)
        paid = batch.games.payoffs(batch.games.all_rows(), self.algorithm.task.options.reward)
        return np.asarray((paid * mine).sum(axis=1) / mine.sum(axis=1), np.float32)

    def _check_memory(self) -> None:
        """An update keeps each decision's inputs, and holds them twice while it joins them."""
        settings, rules = self.settings, rules_of(self.settings)
        game = Games.dealt(0, [0], min(settings.players), rules)
        inputs = 0
        if network := getattr(self.algorithm, "network", None):
            inputs = network.prepare(game.views(game.all_rows())).nbytes
        own = settings.opponents.get(SELF, 0) / sum(settings.opponents.values())
        share = own + (1 - own) / min(settings.players)
        decisions = share * rules.deck.bit_count() * (1.0 if rules.passes else 0.7)
        a_game = 3 * game.state.nbytes + decisions * (2 * inputs + _BYTES_A_DECISION)
        what = f"An update of {settings.games:,} games"
        check_memory(a_game * settings.games, what, f"Lower {option('games')}.")


def new_learner(settings: Settings, origin: Path = Path()) -> Learner:
    """A learner at step 0, with fresh weights or those of `settings.init`."""
    learner = Learner(resolve(settings, origin))
    if learner.opponents.uses_pool:
        learner.opponents.add_snapshot(learner.policy, 0)
    return learner


def _task_of(plan: Plan) -> Task:
    settings, reward = plan.settings, reward_function(plan.settings.reward, plan.origin)
    paths: dict[str, Any] = {}
    if isinstance(settings.network, str) and names_code(settings.network):
        paths["network"] = located(settings.network, plan.origin)
    if isinstance(settings.teacher, str):
        paths["teacher"] = located(settings.teacher, plan.origin)
    paths["playout"] = located(settings.playout, plan.origin)
    return Task(
        settings=forced(settings, paths),
        architecture=plan.architecture,
        options=Options(settings.players, settings.view, reward, rules=rules_of(settings)),
        weights=plan.weights,
    )


def _logged(learned: Mapping[str, Any] | None) -> dict[str, float]:
    """What an algorithm's update returned, as columns of the log."""
    try:
        return {
            name if "/" in name else f"train/{name}": float(
                value.item() if hasattr(value, "item") else value
            )
            for name, value in dict({} if learned is None else learned).items()
        }
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            "An algorithm's update must return None, or single numbers by name, such as "
            '{"loss": loss}.'
        ) from error
