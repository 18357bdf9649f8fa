"""`sevens distil`."""

from pathlib import Path
from typing import Any

from ..support.writing import unused_path
from ..train import launch
from ..train.settings import BASIC_LEARNING, LEARNING, Settings
from .settings_flags import leads, with_settings_flags
from .train import run_and_advise

_NOT_FOR_A_PUPIL = {"algorithm", *LEARNING} - {*BASIC_LEARNING, "final_learning_rate"}


@with_settings_flags(defaults=launch.PUPIL, without=_NOT_FOR_A_PUPIL)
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
    base = Settings.from_toml(config) if config and leads() else None
    settings = launch.pupil_settings(teacher, flags, base)
    return run_and_advise(folder, lambda show: launch.train(settings, folder, progress=show))
