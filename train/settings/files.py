"""Finding and reading a settings file."""

import os
from pathlib import Path
from typing import Any

from ... import checkpoints
from ...support.errors import UserError
from ...support.reading import read_toml


def names_settings(word: str) -> bool:
    """Whether a word on the command line stands for a settings file."""
    return word.endswith(".toml") or word in _shipped()


def is_stored(name: str | Path) -> bool:
    """Whether a settings file is a shipped one or a run's own, and not one that a user wrote."""
    file = _config_file(name)
    of_a_run = file.name == "settings.toml" and file.with_name("run.json").exists()
    return of_a_run or file in _shipped().values()


def read_config(name: str | Path) -> dict[str, Any]:
    """The keys of a settings file. Where there is no such file, a shipped one may have the name."""
    path = _config_file(name)
    if not (path.suffix or len(path.parts) > 1 or path.is_file()):
        raise UserError(
            f"There is no file {name}. The shipped settings are {', '.join(_shipped())}."
        )
    return {key.replace("-", "_"): value for key, value in read_toml(path).items()}


def _shipped() -> dict[str, Path]:
    return {file.stem: file for file in sorted(Path(checkpoints.__file__).parent.glob("*.toml"))}


def _config_file(name: str | Path) -> Path:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - never raises.
    return path if os.path.isfile(path) else _shipped().get(str(name), path)  # noqa: PTH113
