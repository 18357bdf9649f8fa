"""The code and the agents that a run learned from, so that it is not reused once they change."""

import json
from collections.abc import Mapping
from pathlib import Path

from ...agents import load
from ...agents.names import BUILT_IN
from ...support.errors import UserError
from ...support.option_advice import option, option_set_to
from ...support.reading import read_versioned
from ...support.user_code import code_digest, names_code
from ...support.writing import write_atomically
from ..resolving import starting_policy
from ..runs.folder import RunFolder
from ..settings import Settings
from ..settings.opponent_weights import POOL, SELF

INPUTS_FILE, INPUTS_VERSION = "inputs.json", 1

Inputs = Mapping[str, str | None]
"""A digest of each by its name, or None for an agent that has no fingerprint."""


def inputs_of(settings: Settings) -> Inputs:
    """What the settings name that is not built in, as it is now."""
    inputs: dict[str, str | None] = {}
    for code in map(str, (settings.algorithm, settings.network, settings.reward)):
        if names_code(code):
            inputs[code] = code_digest(Path(code.rpartition(":")[0]).expanduser())
    for agent in (*settings.opponents, settings.teacher):
        if agent not in (None, SELF, POOL, *BUILT_IN):
            inputs[agent] = load(agent).fingerprint()
    if settings.init and settings.init not in BUILT_IN:
        inputs[settings.init] = starting_policy(settings).fingerprint()
    return inputs


def check_run(
    folder: RunFolder, settings: Settings, inputs: Inputs, *, proven: bool = False
) -> None:
    """Refuse a run that has learned from anything else. With `proven`, also one that may have."""
    file, known = folder.path / INPUTS_FILE, dict[str, str | None]()
    if file.exists() and not any(row["step"] for row in folder.read_log()):
        file.unlink()  # It has learned nothing, so mended code may start it again.
    if not folder.holds_a_run():
        return
    folder.require_settings(settings)
    if file.exists():
        stored = read_versioned(file, INPUTS_VERSION, f"Choose another {option('out')}.")
        known = stored["digests"] if isinstance(stored.get("digests"), dict) else {}
    for name, now in inputs.items():
        then = known.get(name)
        if (then != now) if then else proven:
            start = f"; to start from that run, add {option_set_to('init', str(folder.path))}"
            raise UserError(
                f"{name} {'has' if then else 'may have'} changed since {folder.path} was trained. "
                f"Choose another {option('out')}{start if proven else ''}."
            )


def prepare_run(folder: RunFolder, settings: Settings, inputs: Inputs) -> None:
    """Give a checked run its folder, so that training it is the same as resuming it."""
    if not folder.holds_a_run():
        folder.create(settings)
        if inputs:
            stored = {"version": INPUTS_VERSION, "digests": inputs}
            write_atomically(folder.path / INPUTS_FILE, json.dumps(stored, indent=2) + "\n")
