"""The training loop, for the rank that leads and for those that follow."""

from __future__ import annotations

import errno
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..agents.policy import Policy
from ..support.errors import UserError
from ..support.outputs import locked
from .evaluation import load_rivals
from .learner import Learner, new_learner, warn_of_ignored_settings
from .parallel.ranks import Ranks
from .parallel.stopping import stop_requests
from .parallel.workers import own_workers
from .runs.checkpoint import checkpoint_bytes, restore
from .runs.folder import RunFolder
from .runs.upkeep import Recorder
from .settings import Settings, as_stored, objects_in
from .status import StopTraining, Watcher

if TYPE_CHECKING:
    from .sb3.callbacks import CallbackBridge, Callbacks


def lead(
    settings: Settings,
    folder: RunFolder,
    ranks: Ranks,
    *,
    resuming: bool,
    callbacks: Callbacks,
    watcher: Watcher,
) -> Policy:
    """Train and keep the run folder. Nothing is written until every setting has proved usable."""
    with ExitStack() as stack:
        if resuming:
            stack.enter_context(locked(folder.path, "training"))
        elif folder.path.exists():
            folder.claim()  # A used folder is refused before the slow start.
        if ranks.count > 1:
            settings = replace(settings, workers=ranks.count)
        elif settings.workers > 1:
            for name in objects_in(settings):
                raise UserError(f"Workers cannot be sent an object. Give {name} as file.py:name.")
            ranks = stack.enter_context(own_workers(settings.workers, settings.algorithm))
        origin = folder.started_in() if resuming else Path.cwd()
        rivals = load_rivals(settings, origin)
        if resuming and (saved := folder.read_checkpoint()):
            learner = restore(settings, saved, folder.checkpoint, origin)
        else:
            learner = new_learner(settings, origin)
        bridge = None
        if callbacks:
            from .sb3.callbacks import CallbackBridge

            bridge = CallbackBridge(callbacks, learner)
        if ranks.count > 1:
            ranks.from_leader(json.dumps([as_stored(learner.settings), str(origin)]).encode())
            ranks.from_leader(checkpoint_bytes(learner))
        learner.warm_up()

        if resuming:
            _accept_new_budget(learner, folder)
        else:
            folder.claim()
            stack.enter_context(locked(folder.path, "training"))
            folder.create(learner.settings)
            warn_of_ignored_settings(learner)
        stack.enter_context(_advice_on_a_full_disk(folder))
        recorder = stack.enter_context(closing(Recorder(learner, folder, rivals)))
        recorder.start()
        if bridge:
            bridge.start(recorder)
        _train(learner, ranks, _Leader(learner, recorder, bridge, watcher))
        recorder.finish()
        if bridge:
            bridge.end()
    return replace(learner.policy, name=str(folder.path))


def follow(ranks: Ranks, objects: Mapping[str, Any] | None = None) -> Policy:
    """Train as a rank other than 0, from the settings and the state that rank 0 sends.

    `objects` are the settings that cannot be sent, such as a reward function.
    """
    stored, origin = json.loads(ranks.from_leader(b""))
    settings = Settings(**stored | dict(objects or {}))
    learner = restore(settings, ranks.from_leader(b""), Path("rank 0's checkpoint"), Path(origin))
    learner.warm_up()
    _train(learner, ranks, None)
    return learner.policy


def _train(learner: Learner, ranks: Ranks, leader: _Leader | None) -> None:
    """Update until the budget is spent or the run is called off. Ctrl-C saves, then raises."""
    learner.ranks, counters = ranks, learner.counters
    # This exchange also starts the clock only when every rank is ready.
    called_off = ranks.gather([leader is not None and leader.report()]).max()
    zero = time.perf_counter() - counters.seconds
    with stop_requests() as stop_requested:
        while learner.spent < 1 and not called_off:
            before = learner.spent
            numbers = leader.update() if leader else learner.update()
            counters.seconds = float(ranks.gather([time.perf_counter() - zero]).max())
            if learner.opponents.uses_pool and learner.passed(learner.settings.snapshots, before):
                learner.opponents.add_snapshot(learner.policy, counters.steps)
            ending = leader is not None and leader.record(numbers, before)
            called_off, interrupted = ranks.gather([ending, stop_requested()]).max(axis=0).tolist()
            if interrupted and learner.spent < 1 and not called_off:
                if leader:
                    leader.save()
                raise KeyboardInterrupt


class _Leader:
    """What rank 0 alone does around an update: callbacks, the run folder and the watcher."""

    def __init__(
        self, learner: Learner, recorder: Recorder, bridge: CallbackBridge | None, watcher: Watcher
    ) -> None:
        self._learner, self._recorder = learner, recorder
        self._bridge, self._watcher = bridge, watcher

    def update(self) -> dict[str, float]:
        """Update the learner, with the callbacks' hooks in their places."""
        if not self._bridge:
            return self._learner.update()
        self._bridge.before_play()
        return self._learner.update(self._bridge.after_play)

    def record(self, numbers: dict[str, float], before: float) -> bool:
        """Record an update, and tell whether it was the last."""
        last = self._learner.spent >= 1 or (self._bridge is not None and self._bridge.stop_asked)
        self._recorder.after_update(numbers, before, last)
        return self.report() or last

    def report(self) -> bool:
        """Show the watcher where the run stands, and tell whether it has stopped the run."""
        try:
            self._watcher(self._recorder.status)
        except StopTraining:
            self._recorder.conclude()
            return True
        return False

    def save(self) -> None:
        """Leave the folder ready to resume."""
        self._recorder.checkpoint()
        self._recorder.draw()


def _accept_new_budget(learner: Learner, folder: RunFolder) -> None:
    old, new, done = folder.read_settings(), learner.settings, learner.counters
    if (old.steps, old.seconds) != (new.steps, new.seconds) and learner.spent >= 1:
        raise UserError(
            f"The run has already taken {done.steps} steps and {done.seconds:.0f} seconds. "
            "To extend it, give a larger total."
        )
    folder.write_settings(new)


@contextmanager
def _advice_on_a_full_disk(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, UserError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        full = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if not (isinstance(cause, OSError) and cause.errno in full):
            raise
        raise UserError(
            f"Cannot write in {folder.path}: {cause.strerror}. "
            f"Make room, then go on with {folder.how_to_resume}."
        ) from error
