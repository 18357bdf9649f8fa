"""Starting and resuming runs from Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..support.errors import UserError
from ..support.files import unused_path
from .run_folder import RunFolder
from .settings import NETWORK_SHAPE, Settings

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback

    from ..agents.policy import Policy
    from .recorder import Status

DEFAULT_OUT = Path("runs/train")
_MAY_CHANGE = ("seconds", "steps", "threads", "workers", "device", "checkpoint_seconds")


def train(
    settings: Settings,
    out: str | Path | None = None,
    *,
    callbacks: BaseCallback | Sequence[BaseCallback] = (),
    progress: Callable[[Status], None] | None = None,
) -> Policy:
    """Train an agent in the new run folder `out`, by default the next free `runs/train`.

    `callbacks` are Stable-Baselines3's, and `progress` is called after every update.
    """
    folder = RunFolder(out or unused_path(DEFAULT_OUT))
    return _run(lambda: settings, settings.reward, folder, False, callbacks, progress)


def resume(
    run: str | Path,
    *,
    callbacks: BaseCallback | Sequence[BaseCallback] = (),
    progress: Callable[[Status], None] | None = None,
    **changes: Any,
) -> Policy:
    """Finish a run, or extend it to a new total of `steps` or `seconds`.

    `threads`, `workers`, `device` and `checkpoint_seconds` may change too. A run whose `reward`
    was a function object needs it again.
    """
    folder = RunFolder(run)

    def settings() -> Settings:
        stored = folder.read_settings()
        changed = stored.changed(changes)
        for name in changes.keys() - {*_MAY_CHANGE}:
            again = name == "reward" and callable(stored.reward)
            if not again and getattr(changed, name) != getattr(stored, name):
                start = "" if name in NETWORK_SHAPE else ", with --init and a snapshot of this one"
                raise UserError(f"A resumed run keeps its {name}. Start a new run{start}.")
        return changed

    return _run(settings, changes.get("reward"), folder, True, callbacks, progress)


def _run(
    leader_settings: Callable[[], Settings],
    reward: Any,
    folder: RunFolder,
    resuming: bool,
    callbacks: BaseCallback | Sequence[BaseCallback],
    progress: Callable[[Status], None] | None,
) -> Policy:
    """Under `torchrun`, only rank 0 reads settings: the others may not see its disk."""
    from .ranks import torchrun_ranks
    from .trainer import follow, lead

    with torchrun_ranks() as ranks:
        if not ranks.leads:
            return follow(ranks, reward)
        settings = leader_settings()
        callbacks = callbacks if isinstance(callbacks, Sequence) else [callbacks]
        return lead(
            settings, folder, ranks, resuming=resuming, callbacks=callbacks, progress=progress
        )
