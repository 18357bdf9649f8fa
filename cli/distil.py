"""`sevens distil`."""

from pathlib import Path
from typing import Any

from ..support.files import unused_path
from ..train import launch
from ..train.settings import ONLY_FOR_PPO
from .settings_flags import changes_from, leads, with_settings_flags
from .train import run_and_advise


@with_settings_flags(defaults=launch.PUPIL, without=(*ONLY_FOR_PPO, "algorithm", "teacher"))
def command(
    teacher: str, /, *, out: Path | None = None, config: str | None = None, **flags: Any
) -> int:
    """Fit a policy to any agent's choices, so that whatever plays can become a contest entry.

    `sevens train --resume` finishes or extends such a run.

    Parameters
    ----------
    teacher
        The agent to imitate.
    out
        The new run folder; by default the next free runs/distil.
    config
        A TOML file of settings, or a shipped one's name. Flags win over it.
    """
    folder = out or unused_path(launch.DEFAULT_PUPIL_OUT)
    changes = changes_from(config if leads() else None, flags)
    settings = launch.pupil_settings(teacher, changes)
    return run_and_advise(folder, lambda show: launch.train(settings, folder, progress=show))
