"""`sevens train`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..support.errors import UserError
from ..support.shell import command_line
from ..support.writing import unused_path
from ..train import launch
from ..train.runs.folder import RunFolder
from ..train.settings import Settings, agent_name, rules_of
from ..train.status import Watcher
from .output import suggest_match
from .settings_flags import leads, named_by, settings_from, with_settings_flags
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
        changes = named_by(flags)
        return run_and_advise(folder, lambda show: launch.resume(folder, progress=show, **changes))
    settings = settings_from(config, flags) if leads() else Settings()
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
        from ..agents.names import located
        from ..train.evaluation import evaluation_players

        origin, rules = RunFolder(folder).started_in(), rules_of(settings)
        rival = [*settings.eval_opponents, "miser" if rules.passes else "smarty"][0]
        policy, rival = (located(name, origin) for name in (agent_name(folder, settings), rival))
        suggest_match(policy, rules, [rival] * (evaluation_players(settings) - 1))
    return 0
