"""Starting and resuming runs from Python."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..support.errors import UserError
from ..support.option_advice import option
from ..support.progress import showing_progress, unseen
from ..support.writing import unused_path
from .runs.folder import RunFolder
from .settings import DEFAULT_SECONDS, NETWORK_SHAPE, Settings, as_stored, objects_in, with_defaults
from .settings.definitions import ALGORITHMS
from .status import Status, Watcher

if TYPE_CHECKING:
    from ..agents.loading import AgentLike
    from ..agents.policy import Policy
    from .sb3.callbacks import Callbacks

DEFAULT_OUT = Path("runs/train")
DEFAULT_PUPIL_OUT = Path("runs/distil")
# A teacher's answer is far less noisy than a game's result, and may be slow to come.
PUPIL = {"games": 128, "batch_size": 512, "learning_rate": 0.01}
_MAY_CHANGE = ("seconds", "steps", "threads", "workers", "device", "checkpoint_seconds")


def train(
    settings: Settings,
    out: str | Path | None = None,
    *,
    callbacks: Callbacks = (),
    progress: Watcher | None = None,
) -> Policy:
    """Train an agent in the new run folder `out`, by default the next free `runs/train`.

    `callbacks` are Stable-Baselines3's. `progress` is called with a `Status` at the start and
    after every update, and may raise `StopTraining`. Without it, a notebook shows a bar.
    """
    if not isinstance(settings, Settings):
        raise UserError(
            f"train takes Settings, not {type(settings).__name__}. "
            "Make them with Settings(...) or Settings.from_toml(...)."
        )
    folder = RunFolder(out or unused_path(DEFAULT_OUT))
    return _run(lambda: settings, objects_in(settings), folder, False, callbacks, progress)


def distil(
    teacher: AgentLike,
    out: str | Path | None = None,
    *,
    callbacks: Callbacks = (),
    progress: Watcher | None = None,
    **settings: Any,
) -> Policy:
    """Fit a policy to any agent's choices, in the new run folder `out`.

    `settings` are those of `Settings`, such as `seconds` and `view`. The rest is as in `train`.
    """
    folder = out or unused_path(DEFAULT_PUPIL_OUT)
    return train(pupil_settings(teacher, settings), folder, callbacks=callbacks, progress=progress)


def pupil_settings(
    teacher: AgentLike, changes: Mapping[str, Any], base: Settings | None = None
) -> Settings:
    """The settings of a run that imitates `teacher`."""
    settings = (base or Settings()).changed({**changes, "algorithm": "distil", "teacher": teacher})
    return with_defaults(settings, PUPIL)


def resume(
    run: str | Path, *, callbacks: Callbacks = (), progress: Watcher | None = None, **changes: Any
) -> Policy:
    """Finish a run, or extend it to a new total of `steps` or `seconds`.

    `threads`, `workers`, `device` and `checkpoint_seconds` may change too. A run whose `reward`,
    `network`, `teacher` or `algorithm` was a Python object needs it again.
    """
    folder = RunFolder(run)

    def settings() -> Settings:
        stored = folder.read_settings()
        changed = stored.changed(changes)
        # A class that is given again may have moved since.
        own = isinstance(changed.algorithm, type) and stored.algorithm not in ALGORITHMS
        for name in sorted(changes.keys() - {*_MAY_CHANGE, "algorithm" if own else ""}):
            if as_stored(changed).get(name) != as_stored(stored).get(name):
                start = f", with {option('init')} and a snapshot of this one"
                cure = "" if name in NETWORK_SHAPE else start
                raise UserError(f"A resumed run keeps its {name}. Start a new run{cure}.")
        return changed

    return _run(settings, objects_in(changes), folder, True, callbacks, progress)


def _run(
    leader_settings: Callable[[], Settings],
    objects: Mapping[str, Any],
    folder: RunFolder,
    resuming: bool,
    callbacks: Callbacks,
    progress: Watcher | None,
) -> Policy:
    """Under `torchrun`, only rank 0 reads settings: the others may not see its disk."""
    from .loop import follow, lead
    from .parallel.ranks import torchrun_ranks

    with torchrun_ranks() as ranks:
        if not ranks.leads:
            return follow(ranks, objects)
        settings = leader_settings()
        with _watching(settings, progress) as watcher:
            return lead(
                settings, folder, ranks, resuming=resuming, callbacks=callbacks, watcher=watcher
            )


@contextmanager
def _watching(settings: Settings, progress: Watcher | None) -> Iterator[Watcher]:
    """The caller's watcher, or else the bar that long calls show to a person."""
    total = settings.steps or max(round(settings.seconds or DEFAULT_SECONDS), 1)
    shown = 0

    def show(status: Status) -> None:
        nonlocal shown
        done = round(status.spent * total)
        advance(done - shown)
        shown = done

    unit = "steps" if settings.steps else "seconds"
    # A watcher replaces the bar. Either way, the run's own matches show none.
    with showing_progress(total, unit, instead=progress and unseen) as advance:
        yield progress or show
