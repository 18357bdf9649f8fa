"""Keeping the run folder up to date: evaluations, logs, snapshots and checkpoints."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...agents import Agent
from ...agents.policy_file import write_policy
from ...league import PlayerResult
from ...support.errors import UserError
from ...support.files import write_atomically
from ..curve import draw_curve
from ..evaluation import WATCHING_SEED, among, evaluation_players
from ..learner import Learner
from ..parallel.stopping import GRACE_SECONDS
from ..settings import as_stored
from ..status import Status
from .checkpoint import checkpoint_bytes
from .folder import RunFolder
from .log import EventFile, Logger, PlainLogger
from .progress_table import ProgressTable

# However long a run is, it logs about this many rows, and a short one fewer.
_LOG_ROWS = 1000
_LOG_ROWS_A_SECOND = 20
_SECONDS_BETWEEN_PICTURES = 60


class Recorder:
    """Follows a learner and writes its run folder."""

    def __init__(self, learner: Learner, folder: RunFolder, rivals: list[Agent]) -> None:
        self._learner, self._folder, self._rivals = learner, folder, rivals
        self._win_rates: dict[str, PlayerResult] = {}
        self._evaluated_at = 0
        self._saved = self._drawn = self._updated = time.monotonic()
        seconds = learner.settings.seconds
        self._rows = min(_LOG_ROWS, round(_LOG_ROWS_A_SECOND * seconds)) if seconds else _LOG_ROWS
        first_step = learner.counters.steps + 1 if learner.counters.updates else 0
        folder.forget_after(learner.counters.steps)
        self.table = ProgressTable(folder.progress, first_step)
        self.events = EventFile(folder.tensorboard, first_step)
        self.events.add_settings(first_step, as_stored(learner.settings))
        self.logger: Logger = PlainLogger(self.table, self.events)

    @property
    def status(self) -> Status:
        """Where the run stands."""
        return Status(
            spent=min(self._learner.spent, 1.0),
            steps=self._learner.counters.steps,
            seconds=self._learner.counters.seconds,
            win_rates=dict(self._win_rates),
            evaluated_at=self._evaluated_at,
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
        self._saved = time.monotonic()

    def draw(self) -> None:
        """Draw the learning curve so far. A viewer that locks the old picture ends no run."""
        if self._rivals:
            players = evaluation_players(self._learner.settings)
            try:
                draw_curve(self.table, list(self._win_rates), players, self._folder.curve)
            except UserError as error:
                if not isinstance(error.__cause__, PermissionError):
                    raise
                warnings.warn(f"{self._folder.curve} is locked, and stays as it is.", stacklevel=1)
        self._drawn = time.monotonic()

    def finish(self) -> None:
        """Write the run's result."""
        self.draw()
        self._write_policy(self._folder.policy)

    def close(self) -> None:
        """Close the logs."""
        self.events.close()
        self.table.close()

    def _evaluate(self) -> None:
        policy, settings = self._learner.policy, self._learner.settings
        for rival in self._rivals:
            result = among(policy, rival, settings, settings.eval_games, WATCHING_SEED, 1)
            self._win_rates[rival.name] = result
        self._evaluated_at = self._learner.counters.steps

    def _log(self, *, evaluated: bool) -> None:
        learner, logger = self._learner, self.logger
        for name, result in self._win_rates.items() if evaluated else ():
            for part in ("win_rate", "low", "high", "mean_place"):
                if (value := getattr(result, part)) is not None:
                    logger.record(f"eval/{name}/{part}", value)
        logger.record("time/seconds", learner.counters.seconds)
        logger.record("rollout/games", learner.counters.games)
        for age, snapshot in enumerate(reversed(learner.opponents.pool), start=1):
            logger.record(f"pool/rating_{age}", snapshot.rating)
        logger.dump(learner.counters.steps)

    def _write_policy(self, path: Path) -> None:
        learner = self._learner
        training = {"steps": learner.counters.steps, "settings": as_stored(learner.settings)}
        write_policy(replace(learner.policy, training=training), path)
