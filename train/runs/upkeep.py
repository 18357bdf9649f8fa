"""Keeping the run folder up to date: evaluations, logs, snapshots and checkpoints."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...agents import Agent
from ...agents.policy_file import write_policy
from ...support.writing import write_atomically
from ..evaluation import WATCHING_SEED, among, exact_nash_conv
from ..learner import Learner
from ..parallel.stopping import GRACE_SECONDS
from ..plots.run_curve import draw_run
from ..settings import as_stored
from ..settings.definitions import ALGORITHMS
from ..status import Status, StopTraining, Watcher
from .checkpoint import checkpoint_bytes
from .events import show_settings
from .folder import RunFolder
from .log import RunLog

if TYPE_CHECKING:
    from stable_baselines3.common.logger import Logger

# However long a run is, it logs about this many rows, and a short one fewer.
_LOG_ROWS = 1000
_LOG_ROWS_A_SECOND = 20
_SECONDS_BETWEEN_PICTURES = 60


class Upkeep:
    """Follows a learner, writes its run folder and tells its watcher."""

    def __init__(
        self, learner: Learner, folder: RunFolder, rivals: list[Agent], watcher: Watcher
    ) -> None:
        self._learner, self._folder, self._rivals, self._watcher = learner, folder, rivals, watcher
        self._evaluated = Status(0, 0, 0, win_rates={}, sample=learner.settings.sample)
        self._saved = self._drawn = self._updated = time.monotonic()
        seconds = learner.settings.seconds
        self._rows = min(_LOG_ROWS, round(_LOG_ROWS_A_SECOND * seconds)) if seconds else _LOG_ROWS
        first_step = learner.counters.steps + 1 if learner.counters.updates else 0
        folder.forget_after(learner.counters.steps)
        self.log = RunLog(folder, first_step)
        self.logger: RunLog | Logger = self.log
        """Callbacks bring their own, which writes to `log`."""
        show_settings(folder.tensorboard, as_stored(learner.settings))

    @property
    def status(self) -> Status:
        """Where the run stands."""
        done, spent = self._learner.counters, min(self._learner.spent, 1.0)
        return replace(self._evaluated, spent=spent, steps=done.steps, seconds=done.seconds)

    def start(self) -> None:
        """Evaluate the learner. A new run also gets its first checkpoint and its first row."""
        found = self._evaluate()
        if not self._learner.counters.updates:
            self.checkpoint()
            self._log(found)

    def report(self) -> bool:
        """Show the watcher where the run stands, and tell whether it has stopped the run."""
        try:
            self._watcher(self.status)
        except StopTraining:
            self._conclude()
            return True
        return False

    def after_update(self, numbers: Mapping[str, float], before: float, last: bool) -> bool:
        """Note an update's numbers and do what has fallen due. Tells whether the run ends here."""
        for name, value in numbers.items():
            record = self.logger.record if name.startswith("train/") else self.logger.record_mean
            record(name, value)
        if last:
            self._conclude()
        else:
            self._do_what_is_due(before)
        return self.report() or last

    def _do_what_is_due(self, before: float) -> None:
        learner, settings = self._learner, self._learner.settings
        if learner.passed(settings.snapshots, before):
            self._write_policy(self._folder.snapshot(learner.counters.steps))
        if learner.passed(settings.evaluations, before):
            self._log(self._evaluate())
            if time.monotonic() - self._drawn > _SECONDS_BETWEEN_PICTURES:
                self.draw()
        elif learner.passed(self._rows, before):
            self._log({})
        # A request to stop may not wait for the end of a slow update, so each of those is saved.
        slow = time.monotonic() - self._updated > GRACE_SECONDS / 2
        # The first update shows whether an algorithm keeps anything that cannot be saved.
        first = learner.counters.updates == 1 and settings.algorithm not in ALGORITHMS
        if slow or first or time.monotonic() - self._saved >= settings.checkpoint_seconds:
            self.checkpoint()
        self._updated = time.monotonic()

    def _conclude(self) -> None:
        """Record the learner as it is when it stops learning."""
        steps = self._learner.counters.steps
        self._write_policy(self._folder.snapshot(steps))
        if self._evaluated.evaluated_at != steps:
            self._log(self._evaluate())
        self.checkpoint()

    def checkpoint(self) -> None:
        """Save all that resuming needs."""
        write_atomically(self._folder.checkpoint, checkpoint_bytes(self._learner))
        self.log.write_table()
        self._saved = time.monotonic()

    def draw(self) -> None:
        """Draw the learning curve so far."""
        draw_run(self._folder)
        self._drawn = time.monotonic()

    def finish(self) -> None:
        """Write the run's result."""
        self.draw()
        self._folder.keep_a_foreign_policy()
        self._write_policy(self._folder.policy)

    def _evaluate(self) -> dict[str, float | None]:
        """Measure the learner. Returns the results as columns of the log."""
        learner, policy, settings = self._learner, self._learner.policy, self._learner.settings
        results = {
            rival.name: among(policy, rival, settings, settings.eval_games, WATCHING_SEED, 1)
            for rival in self._rivals
        }
        gap = exact_nash_conv(policy, settings) if settings.exact else None
        self._evaluated = replace(
            self._evaluated, win_rates=results, nash_conv=gap, evaluated_at=learner.counters.steps
        )
        return {"nash_conv": gap} | {
            f"eval/{name}/{part}": getattr(result, part)
            for name, result in results.items()
            for part in ("win_rate", "low", "high", "mean_place")
        }

    def _log(self, evaluation: Mapping[str, float | None]) -> None:
        done, pool = self._learner.counters, self._learner.opponents.pool
        row = {
            **evaluation,
            **{f"pool/rating_{age}": each.rating for age, each in enumerate(pool[::-1], start=1)},
            "time/seconds": done.seconds,
            "time/cpu_seconds": done.cpu_seconds,
            "rollout/playouts": done.playouts,
            "rollout/games": done.games,
        }
        for name, value in row.items():
            if value is not None:
                self.logger.record(name, value)
        self.logger.dump(done.steps)

    def _write_policy(self, path: Path) -> None:
        learner = self._learner
        training = {"steps": learner.counters.steps, "settings": as_stored(learner.settings)}
        write_policy(replace(learner.policy, training=training), path)
