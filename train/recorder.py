"""Keeping the run folder up to date: measurements, logs, snapshots and checkpoints."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from stable_baselines3.common.logger import Logger

from ..agents import Agent
from ..agents.policy_file import write_policy
from ..league import PlayerResult
from ..support.files import write_atomically
from .checkpoint import checkpoint_bytes
from .evaluation import WATCHING_SEED, among, evaluation_players
from .learner import Learner
from .metrics import open_logs
from .plots import draw_curve
from .run_folder import RunFolder
from .settings import as_stored

# However long a run is, it logs about this many rows.
_LOG_ROWS = 1000
_SECONDS_BETWEEN_PICTURES = 60


@dataclass(frozen=True)
class Status:
    """Where a run stands, for a progress display."""

    spent: float
    """The share of the budget that is used."""
    steps: int
    seconds: float
    win_rates: dict[str, PlayerResult]
    """The latest measurement among each of `eval_opponents`."""


class Recorder:
    """Follows a learner and writes its run folder."""

    def __init__(
        self,
        learner: Learner,
        folder: RunFolder,
        rivals: list[Agent],
        progress: Callable[[Status], None] | None,
    ) -> None:
        self._learner, self._folder, self._rivals = learner, folder, rivals
        self._progress = progress
        self._win_rates: dict[str, PlayerResult] = {}
        self._saved = self._drawn = time.monotonic()
        steps, fresh = learner.progress.steps, learner.progress.updates == 0
        folder.forget_after(steps)
        self._logger = Logger(str(folder.path), open_logs(folder, 0 if fresh else steps + 1))
        learner.ppo.set_logger(self._logger)
        if fresh:
            self.checkpoint()
        self._measure()
        if fresh:
            self._log(measured=True)
        self._report()

    def after_update(self, before: float, last: bool) -> None:
        """Do what has fallen due since the share `before` of the budget was spent."""
        learner, settings = self._learner, self._learner.settings
        if last or learner.passed(settings.snapshots, before):
            self._write_policy(self._folder.snapshot(learner.progress.steps))
        if last or learner.passed(settings.evaluations, before):
            self._measure()
            self._log(measured=True)
            if time.monotonic() - self._drawn > _SECONDS_BETWEEN_PICTURES:
                self.draw()
        elif learner.passed(_LOG_ROWS, before):
            self._log(measured=False)
        if last or time.monotonic() - self._saved >= settings.checkpoint_seconds:
            self.checkpoint()
        self._report()

    def checkpoint(self) -> None:
        """Save all that resuming needs."""
        write_atomically(self._folder.checkpoint, checkpoint_bytes(self._learner))
        self._saved = time.monotonic()

    def draw(self) -> None:
        """Draw the learning curve so far."""
        if self._rivals:
            players = evaluation_players(self._learner.settings)
            draw_curve(self._folder.progress, list(self._win_rates), players, self._folder.curve)
        self._drawn = time.monotonic()

    def finish(self) -> None:
        """Write the run's result."""
        self.draw()
        self._write_policy(self._folder.policy)

    def close(self) -> None:
        """Close the logs."""
        self._logger.close()

    def _measure(self) -> None:
        learner, settings = self._learner, self._learner.settings
        for rival in self._rivals:
            result = among(learner.policy, rival, settings, settings.eval_games, WATCHING_SEED, 1)
            self._win_rates[rival.name] = result

    def _log(self, *, measured: bool) -> None:
        learner, logger = self._learner, self._logger
        for name, result in self._win_rates.items() if measured else ():
            for part in ("win_rate", "low", "high"):
                logger.record(f"eval/{name}/{part}", getattr(result, part))
        logger.record("time/seconds", learner.progress.seconds)
        logger.record("rollout/games", learner.progress.games)
        if "train/entropy_loss" in logger.name_to_value:
            logger.record("train/entropy", -logger.name_to_value["train/entropy_loss"])
        for age, snapshot in enumerate(reversed(learner.opponents.pool), start=1):
            logger.record(f"pool/rating_{age}", snapshot.rating)
        logger.dump(learner.progress.steps)

    def _write_policy(self, path: Path) -> None:
        learner = self._learner
        training = {"steps": learner.progress.steps, "settings": as_stored(learner.settings)}
        write_policy(replace(learner.policy, training=training), path)

    def _report(self) -> None:
        if self._progress:
            done, spent = self._learner.progress, min(self._learner.spent, 1.0)
            self._progress(Status(spent, done.steps, done.seconds, dict(self._win_rates)))
