"""The training loop, for the rank that leads and for those that follow."""

import errno
import json
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import torch
from stable_baselines3.common.callbacks import BaseCallback

from ..agents import Agent, load
from ..agents.policy import Policy
from ..rules.options import Reward
from ..support.errors import UserError
from ..support.locks import locked
from .callbacks import Callbacks
from .checkpoint import checkpoint_bytes, restore
from .learner import Learner, new_learner
from .ranks import Ranks, own_workers
from .recorder import Recorder, Status
from .run_folder import RunFolder
from .settings import Settings, as_stored


def lead(
    settings: Settings,
    folder: RunFolder,
    ranks: Ranks,
    *,
    resuming: bool,
    callbacks: Sequence[BaseCallback],
    progress: Callable[[Status], None] | None,
) -> Policy:
    """Train and keep the run folder. Nothing is written until every setting has proved usable."""
    settings = _with_ranks(settings, ranks)
    with ExitStack() as stack:
        stack.enter_context(_own_torch_state(settings.threads))
        if resuming:
            stack.enter_context(locked(folder.path, "training"))
        learner, rivals, origin = _set_up(settings, folder, resuming)
        learner.warm_up()
        if resuming:
            _accept_new_budget(learner, folder)
        else:
            folder.create(learner.settings)
            stack.enter_context(locked(folder.path, "training"))
        if ranks.count < settings.workers:
            ranks = stack.enter_context(own_workers(settings.workers))
        ranks.from_leader(json.dumps([as_stored(learner.settings), str(origin)]).encode())
        ranks.from_leader(checkpoint_bytes(learner))
        learner.join(ranks)

        recorder = stack.enter_context(closing(Recorder(learner, folder, rivals, progress)))
        hooks = Callbacks(callbacks, learner)
        try:
            _train(learner, hooks, recorder)
            recorder.finish()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise UserError(
                f"Cannot write: {error.strerror}. Make room, then --resume {folder.path}."
            ) from error
        hooks.end()
    return replace(learner.policy, name=str(folder.path))


def follow(ranks: Ranks, reward: Reward | None = None) -> Policy:
    """Train as a rank other than 0, from the settings and the state that rank 0 sends."""
    stored, origin = json.loads(ranks.from_leader(b""))
    settings = Settings(**stored | ({"reward": reward} if callable(reward) else {}))
    with _own_torch_state(settings.threads):
        with chdir(origin if Path(origin).is_dir() else "."):
            learner = restore(settings, ranks.from_leader(b""), Path("rank 0's checkpoint"))
        learner.warm_up()
        learner.join(ranks)
        _train(learner, Callbacks((), learner), None)
    return learner.policy


def _set_up(
    settings: Settings, folder: RunFolder, resuming: bool
) -> tuple[Learner, list[Agent], Path]:
    """The learner, the agents that measure it, and the folder that their paths count from.

    That is where the run was started, unless the files have gone from there.
    """
    saved = folder.read_checkpoint() if resuming else None

    def inside(origin: Path) -> tuple[Learner, list[Agent], Path]:
        with chdir(origin):
            if saved is None:
                learner = new_learner(settings)
            else:
                learner = restore(settings, saved, folder.checkpoint)
            return learner, [load(name) for name in settings.eval_opponents], origin

    if resuming:
        with suppress(UserError):
            return inside(folder.started_in())
    return inside(Path.cwd())


def _train(learner: Learner, hooks: Callbacks, recorder: Recorder | None) -> None:
    """Update until the budget is spent or a callback says stop. Ctrl-C saves, then raises."""
    with _stop_requests() as stop_requested:
        learner.ranks.gather([0.0])  # Start the clock only when every rank is ready.
        zero = time.perf_counter() - learner.progress.seconds
        last = learner.spent >= 1
        while not last:
            before = learner.spent
            hooks.before_rollout()
            learner.update(hooks.after_rollout)
            mine = [time.perf_counter() - zero, stop_requested.is_set(), hooks.stop_asked]
            seconds, interrupted, called_off = learner.ranks.gather(mine).max(axis=0).tolist()
            learner.progress.seconds = seconds
            last = learner.spent >= 1 or called_off
            if learner.opponents.uses_pool and learner.passed(learner.settings.snapshots, before):
                learner.opponents.add_snapshot(learner.policy, learner.progress.steps)
            if recorder:
                recorder.after_update(before, last)
            if interrupted and not last:
                if recorder:
                    recorder.checkpoint()
                    recorder.draw()
                raise KeyboardInterrupt


def _with_ranks(settings: Settings, ranks: Ranks) -> Settings:
    """The settings, with `workers` telling how many ranks `torchrun` has started, if it has."""
    if ranks.count > 1:
        settings = replace(settings, workers=ranks.count)
    elif settings.workers > 1 and callable(settings.reward):
        raise UserError("Workers cannot be sent a function. Give the reward as file.py:name.")
    if settings.workers > 1 and settings.target_kl:
        raise UserError("target_kl would stop workers at different times. Use one or the other.")
    return settings


def _accept_new_budget(learner: Learner, folder: RunFolder) -> None:
    old, new, done = folder.read_settings(), learner.settings, learner.progress
    if (old.steps, old.seconds) != (new.steps, new.seconds) and learner.spent >= 1:
        raise UserError(
            f"The run has already taken {done.steps} steps and {done.seconds:.0f} seconds. "
            "To extend it, give a larger total."
        )
    folder.write_settings(new)


@contextmanager
def _own_torch_state(threads: int) -> Iterator[None]:
    """Leave the caller's torch generator and thread count as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or SIGTERM into a flag, so that the update in hand can end."""
    requested = threading.Event()

    def request(*_: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, request))
        yield requested
