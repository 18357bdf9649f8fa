"""Keeping the run folder up to date: evaluations, logs, snapshots and checkpoints."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...agents import Agent
from ...agents.policy_file import write_policy
from ...league import PlayerResult
from ...support.files import write_atomically
from ..evaluation import WATCHING_SEED, among, distance_from_equilibrium
from ..learner import Learner
from ..parallel.stopping import GRACE_SECONDS
from ..plots.run_curve import draw_run
from ..settings import as_stored
from ..status import Status
from .checkpoint import checkpoint_bytes
from .events import show_settings
from .folder import RunFolder
from .log import Logger, PlainLogger, RunLog

# However long a run is, it logs about this many rows, and a short one fewer.
_LOG_ROWS = 1000
_LOG_ROWS_A_SECOND = 20
_SECONDS_BETWEEN_PICTURES = 60


class Upkeep:
    """Follows a learner and writes its run folder."""

    def __init__(self, learner: Learner, folder: RunFolder, rivals: list[Agent]) -> None:
        self._learner, self._folder, self._rivals = learner, folder, rivals
        self._win_rates: dict[str, PlayerResult] = {}
        self._nash_conv: float | None = None
        self._evaluated_at = 0
        self._saved = self._drawn = self._updated = time.monotonic()
        seconds = learner.settings.seconds
        self._rows = min(_LOG_ROWS, round(_LOG_ROWS_A_SECOND * seconds)) if seconds else _LOG_ROWS
        first_step = learner.counters.steps + 1 if learner.counters.updates else 0
        folder.forget_after(learner.counters.steps)
        self.log = RunLog(folder, first_step)
        self.logger: Logger = PlainLogger(self.log)
        show_settings(folder.tensorboard, as_stored(learner.settings))

    @property
    def status(self) -> Status:
        """Where the run stands."""
        return Status(
            spent=min(self._learner.spent, 1.0),
            steps=self._learner.counters.steps,
            seconds=self._learner.counters.seconds,
            win_rates=dict(self._win_rates),
            evaluated_at=self._evaluated_at,
            sample=self._learner.settings.sample,
            nash_conv=self._nash_conv,
        )

    def start(self) -> None:
        """Evaluate the learner. A new run also gets its first checkpoint and its first row."""
        self._evaluate()
        if not self._learner.counters.updates:
            self.checkpoint()
            self._log(evaluated=True)

    def after_update(self, numbers: Mapping[str, float], before: float, last: bool) -> None:
        """Note an update's numbers, and do what has fallen due since the share `before`."""
        learner, settings = self._learner, self._learner.settings
        for name, value in numbers.items():
            record = self.logger.record if name.startswith("train/") else self.logger.record_mean
            record(name, value)
        if last:
            return self.conclude()
        if learner.passed(settings.snapshots, before):
            self._write_policy(self._folder.snapshot(learner.counters.steps))
        if learner.passed(settings.evaluations, before):
            self._evaluate()
            self._log(evaluated=True)
            if time.monotonic() - self._drawn > _SECONDS_BETWEEN_PICTURES:
                self.draw()
        elif learner.passed(self._rows, before):
            self._log(evaluated=False)
        # A request to stop may not wait for the end of a slow update, so each of those is saved.
        slow = time.monotonic() - self._updated > GRACE_SECONDS / 2
        if slow or time.monotonic() - self._saved >= settings.checkpoint_seconds:
            self.checkpoint()
        self._updated = time.monotonic()

    def conclude(self) -> None:
        """Record the learner as it is when it stops learning."""
        steps = self._learner.counters.steps
        self._write_policy(self._folder.snapshot(steps))
        if self._evaluated_at != steps:
            self._evaluate()
            self._log(evaluated=True)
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
        self._write_policy(self._folder.policy)

    def close(self) -> None:
        """Close the logs."""
        self.log.close()

    def _evaluate(self) -> None:
        policy, settings = self._learner.policy, self._learner.settings
        for rival in self._rivals:
            result = among(policy, rival, settings, settings.eval_games, WATCHING_SEED, 1)
            self._win_rates[rival.name] = result
        if settings.exact:
            reward = self._learner.algorithm.task.options.reward
            self._nash_conv = distance_from_equilibrium(policy, settings, reward)
        self._evaluated_at = self._learner.counters.steps

    def _log(self, *, evaluated: bool) -> None:
        learner, logger = self._learner, self.logger
        for name, result in self._win_rates.items() if evaluated else ():
            for part in ("win_rate", "low", "high", "mean_place"):
                if (value := getattr(result, part)) is not None:
                    logger.record(f"eval/{name}/{part}", value)
        if evaluated and self._nash_conv is not None:
            logger.record("nash_conv", self._nash_conv)
        logger.record("time/seconds", learner.counters.seconds)
        logger.record("time/cpu_seconds", learner.counters.cpu_seconds)
        logger.record("rollout/playouts", learner.counters.playouts)
        logger.record("rollout/games", learner.counters.games)
        for age, snapshot in enumerate(reversed(learner.opponents.pool), start=1):
            logger.record(f"pool/rating_{age}", snapshot.rating)
        logger.dump(learner.counters.steps)

    def _write_policy(self, path: Path) -> None:
        learner = self._learner
        training = {"steps": learner.counters.steps, "settings": as_stored(learner.settings)}
        write_policy(replace(learner.policy, training=training), path)
