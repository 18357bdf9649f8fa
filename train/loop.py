"""The training loop, for the rank that leads and for those that follow."""

from __future__ import annotations

import errno
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..agents.policy import Policy
from ..support.errors import UserError
from ..support.outputs import locked
from .evaluation import load_rivals
from .learner import Hooks, Learner, new_learner
from .parallel.meeting import meet
from .parallel.ranks import Ranks
from .parallel.stopping import stop_requests
from .parallel.workers import own_workers
from .runs.checkpoint import checkpoint_bytes, restore
from .runs.folder import RunFolder
from .runs.upkeep import Upkeep
from .settings import Settings, as_stored, objects_in, settled
from .status import Watcher

if TYPE_CHECKING:
    from .sb3.callbacks import Callbacks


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
            algorithm = as_stored(settings)["algorithm"]
            ranks = stack.enter_context(own_workers(settings.workers, algorithm))
        origin = folder.started_in() if resuming else Path.cwd()
        rivals = load_rivals(settings, origin)
        if saved := folder.read_checkpoint() if resuming else None:
            learner = restore(settings, saved, folder.checkpoint, origin)
        else:
            learner = new_learner(settings, origin)
        bridge = None
        if callbacks:
            from .sb3.callbacks import CallbackBridge

            bridge = CallbackBridge(callbacks, learner)
        elif unsaved := learner.unsaved:
            raise UserError(
                f"A callback set {min(unsaved)} to what files cannot hold. "
                "Pass it again as callbacks=."
            )
        if ranks.count > 1:
            ranks.broadcast(json.dumps([as_stored(learner.settings), str(origin)]).encode())
            ranks.broadcast(saved or checkpoint_bytes(learner))
        learner.warm_up()

        if resuming:
            _accept_new_budget(learner, folder)
        else:
            folder.claim()
            stack.enter_context(locked(folder.path, "training"))
            folder.create(learner.settings)
        stack.enter_context(_advice_on_a_full_disk(folder))
        upkeep = Upkeep(learner, folder, rivals, watcher)
        stack.callback(upkeep.log.close)
        upkeep.start()
        if bridge:
            bridge.start(upkeep)
        _train(learner, ranks, bridge or Hooks(), upkeep)
        upkeep.finish()
        if bridge:
            bridge.end()
    return replace(learner.policy, name=str(folder.path))


def follow(ranks: Ranks, objects: Mapping[str, Any] | None = None) -> Policy:
    """Train as a rank other than 0, from the settings and the state that rank 0 sends.

    `objects` are the settings that cannot be sent, such as a reward function.
    """
    stored, origin = json.loads(ranks.broadcast(b""))
    settings = settled(stored | dict(objects or {}))
    saved, called = ranks.broadcast(b""), Path("rank 0's checkpoint")
    learner = restore(settings, saved, called, Path(origin), ranks.rank)
    learner.warm_up()
    _train(learner, ranks, Hooks(), None)
    return learner.policy


def _train(learner: Learner, ranks: Ranks, hooks: Hooks, upkeep: Upkeep | None) -> None:
    """Update until the budget is spent or the run is called off. Ctrl-C saves, then raises.

    Only the leader has an `upkeep`.
    """
    learner.ranks, counters = ranks, learner.counters
    agree = partial(meet, ranks, learner.algorithm.state_dict)
    # This exchange also starts the clock only when every rank is ready.
    called_off, _ = agree(upkeep is not None and upkeep.report(), False)
    zero, used = time.perf_counter() - counters.seconds, time.process_time()
    with stop_requests() as stop_requested:
        while learner.spent < 1 and not called_off:
            before = learner.spent
            numbers = learner.update(hooks)
            earlier, used = used, time.process_time()
            clocks = ranks.gather([time.perf_counter() - zero, used - earlier])
            counters.seconds = float(clocks[:, 0].max())
            counters.cpu_seconds += float(clocks[:, 1].sum())
            if learner.opponents.uses_pool and learner.passed(learner.settings.snapshots, before):
                learner.opponents.add_snapshot(learner.policy, counters.steps)
            last = learner.spent >= 1 or hooks.stop_asked
            ending = upkeep is not None and upkeep.after_update(numbers, before, last)
            called_off, interrupted = agree(ending, stop_requested())
            if interrupted and not called_off:
                if upkeep:
                    upkeep.checkpoint()
                    upkeep.draw()
                agree(True, True)
                raise KeyboardInterrupt


def _accept_new_budget(learner: Learner, folder: RunFolder) -> None:
    old, new, done = folder.read_settings(), learner.settings, learner.counters
    if (old.steps, old.seconds) != (new.steps, new.seconds) and learner.spent >= 1:
        raise UserError(
            f"The run has already taken {done.steps} steps and {done.seconds:.0f} seconds. "
            "To extend it, give a larger total."
        )
    folder.upgrade()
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
