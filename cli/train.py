"""`sevens train`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..support.errors import UserError
from ..support.files import unused_path
from ..support.shell import command_line
from ..train import launch
from ..train.runs.folder import RunFolder
from ..train.settings import agent_name, rules_of
from ..train.status import Watcher
from .output import suggest_match
from .settings_flags import leads, settings_from, with_settings_flags
from .training_display import training_display


@with_settings_flags()
def command(
    *, out: Path | None = None, config: str | None = None, resume: Path | None = None, **flags: Any
) -> int:
    """Train a policy by playing against itself and other agents.

    Parameters
    ----------
    out
        The new run folder; by default the next free runs/train.
    config
        A TOML file of settings, or a shipped one's name, such as champion. Flags win over it.
    resume
        A run folder to finish, or to extend to a new total of --steps or --seconds.
    """
    if resume and (out or config):
        raise UserError("--resume uses the run's own folder and settings. Drop --out and --config.")
    folder = resume or out or unused_path(launch.DEFAULT_OUT)
    if resume:
        return run_and_advise(folder, lambda show: launch.resume(folder, progress=show, **flags))
    settings = settings_from(config if leads() else None, flags)
    return run_and_advise(folder, lambda show: launch.train(settings, folder, progress=show))


def run_and_advise(folder: Path, run: Callable[[Watcher], object]) -> int:
    """Train with a display, then say what to do next. Returns the exit status."""
    try:
        with training_display() as show:
            run(show)
    except KeyboardInterrupt:
        if not (leads() and RunFolder(folder).settings.exists()):
            raise
        again = command_line("sevens", "train", "--resume", folder)
        print(f"Stopped. To go on: {again}", file=sys.stderr)
        if RunFolder(folder).policy.exists():
            print("Until then, the run's policy is the one from before.", file=sys.stderr)
        return 130
    if leads():
        settings = RunFolder(folder).read_settings()
        print(f"The policy is {RunFolder(folder).policy}.")
        suggest_match(agent_name(folder, settings), rules_of(settings))
    return 0
