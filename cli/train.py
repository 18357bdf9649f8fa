import os
import shlex
import sys
from pathlib import Path
from typing import Any

from ..support.errors import UserError
from ..support.files import unused_path
from ..train import launch
from ..train.run_folder import RunFolder
from ..train.settings import agent_name
from .settings_flags import settings_from, with_settings_flags
from .training_display import training_display


@with_settings_flags()
def command(
    *, out: Path | None = None, config: Path | None = None, resume: Path | None = None, **flags: Any
) -> int:
    """Train a policy with PPO, against itself and other agents.

    Parameters
    ----------
    out
        The new run folder; by default the next free runs/train.
    config
        A TOML file of settings. Flags win over it.
    resume
        A run folder to finish, or to extend to a new total of --steps or --seconds.
    """
    if resume and (out or config):
        raise UserError("--resume uses the run's own folder and settings. Drop --out and --config.")
    folder = resume or out or unused_path(launch.DEFAULT_OUT)
    settings = settings_from(config, flags)
    quoted = shlex.quote(str(folder))
    leads = os.environ.get("RANK", "0") == "0"
    try:
        with training_display() as show:
            if resume:
                launch.resume(folder, progress=show, **flags)
            else:
                launch.train(settings, folder, progress=show)
    except KeyboardInterrupt:
        if not (leads and (folder / "settings.toml").exists()):
            raise
        print(f"Stopped. To go on: sevens train --resume {quoted}", file=sys.stderr)
        if RunFolder(folder).policy.exists():
            print("Until then, the run's policy is the one from before.", file=sys.stderr)
        return 130
    if leads:
        print(f"The policy is {folder / 'policy.safetensors'}.")
        agent = shlex.quote(agent_name(folder, RunFolder(folder).read_settings()))
        print(f"Next: sevens match {agent} smarty smarty smarty --games 100000")
    return 0
