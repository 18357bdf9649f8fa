"""The files of a run."""

import json
import platform
import shutil
from filecmp import cmp
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from ...support.errors import UserError
from ...support.option_advice import option, option_set_to, spelled
from ...support.outputs import (
    LOCK_FILE,
    PARTIAL_FILES,
    RECORD,
    check_empty,
    is_ours,
    set_aside,
    write_outputs,
)
from ...support.reading import parse_toml, read_bytes, read_text, read_versioned
from ...support.shell import command_line
from ...support.writing import write_atomically
from ..settings import Settings, as_stored, settled
from .rows import LogRow, as_csv, as_lines, read_rows

RUN_VERSION = 3
_LIBRARIES = ("sevens", "torch", "stable-baselines3", "sb3-contrib", "numba", "numpy")


class RunFolder:
    """A run's folder. It names nothing by its own path, so it may be moved."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.settings = self.path / "settings.toml"
        self.about = self.path / "run.json"
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.policy = self.path / "policy.safetensors"
        self.snapshots = self.path / "snapshots"
        self.log = self.path / "log.jsonl"
        self.progress = self.path / "progress.csv"
        self.tensorboard = self.path / "tensorboard"
        self.curve = self.path / "curve.png"

    @property
    def how_to_resume(self) -> str:
        """The flag or the call that resumes this run, whichever the user has come by."""
        flag = command_line("--resume", self.path)
        return spelled(command=flag, python=f"resume({str(self.path)!r})")

    def claim(self) -> None:
        """Make the folder, or refuse one that holds anyone's work."""
        if not self._never_saved():
            first = (
                f"Go on with {self.how_to_resume}, or choose"
                if self.settings.exists()
                else "Choose"
            )
            check_empty(self.path, f"{first} another {option('out')}.")

    def create(self, settings: Settings) -> None:
        """Start a run here, in place of any that ended before it had saved an update."""
        self.claim()
        shutil.rmtree(self.tensorboard, ignore_errors=True)
        for file in (self.checkpoint, self.log, self.settings):
            file.unlink(missing_ok=True)
        for file in filter(is_ours, (self.progress, self.curve)):
            file.unlink()
        self._write_about(_about_this_run())
        write_atomically(self.log, "")
        self.write_settings(settings)

    def is_run(self) -> bool:
        """Whether a run has been started here."""
        signs = (self.about, self.log, self.progress, self.checkpoint)
        return self.settings.exists() and any(file.exists() for file in signs)

    def holds_a_run(self) -> bool:
        """Whether there is a run here that has learned something."""
        return self.settings.exists() and not self._never_saved()

    def _never_saved(self) -> bool:
        """Whether the folder holds only what a run writes before it has learned anything."""
        from .checkpoint import saved_updates

        early = {self.about, self.settings, self.checkpoint, self.log, self.progress, self.curve}
        try:
            for file in self.path.rglob("*"):
                events = file.parent == self.tensorboard and file.match("events.out.tfevents.*")
                scrap = (
                    file.is_dir() or file.name in (LOCK_FILE, RECORD) or file.match(PARTIAL_FILES)
                )
                if not (file in early or events or scrap):
                    return False
            if "libraries" not in self._read_about():
                return False
            saved = self.read_checkpoint()
            return saved is None or saved_updates(saved, self.checkpoint) == 0
        except (UserError, OSError):
            return False

    def read_settings(self) -> Settings:
        """The settings that the run was last started with."""
        if not self.is_run():
            lacking = self.about if self.settings.exists() else self.settings
            raise UserError(f"{self.path} is not a run folder: it has no {lacking.name}.")
        self._read_about()  # A newer release's settings must be refused for its version.
        return settled(vars(Settings.from_toml(self.settings)))

    def read_log(self) -> list[LogRow]:
        """The logged numbers, a row a step. Those of an older version are pieced together."""
        self._read_about()
        if self.log.exists():
            return read_rows(self.log)
        from .old_log import recovered_rows

        return recovered_rows(self.progress, self.tensorboard)

    def upgrade(self) -> None:
        """Bring a run to this version of the format. An edited progress.csv is set aside."""
        if not self.log.exists():
            write_atomically(self.log, as_lines(rows := self.read_log()))
            # The same text again makes the file ours, so one that nobody has touched just stays.
            write_outputs(self.path, {self.progress.name: as_csv(rows)})
        self._write_about(self._read_about() | {"version": RUN_VERSION})

    def require_settings(self, settings: Settings) -> None:
        """Refuse to go on with a run that was made with other settings."""
        if self.read_settings() != settings:
            raise UserError(
                f"{self.path} was made with other settings. Choose another {option('out')}."
            )

    def write_settings(self, settings: Settings) -> None:
        """Save the settings in the form that `--config` reads. A user's comments are set aside."""
        text = read_text(self.settings) if self.settings.exists() else ""
        ours = text == tomli_w.dumps(parse_toml(text))
        write_outputs(
            self.path, {self.settings.name: tomli_w.dumps(as_stored(settings))}, force=ours
        )

    def _write_about(self, about: dict[str, Any]) -> None:
        write_atomically(self.about, json.dumps(about, indent=2) + "\n")

    def started_in(self) -> Path:
        """The folder that relative paths in the settings count from; here, if that is gone."""
        origin = Path(str(self._read_about().get("started_in", ".")))
        return origin if origin.is_dir() else Path()

    def _read_about(self) -> dict[str, Any]:
        if not self.about.exists():
            return {"version": RUN_VERSION}
        return read_versioned(self.about, RUN_VERSION, "Delete it and try again.")

    def read_checkpoint(self) -> bytes | None:
        """The checkpoint, or None for a run that has not begun. Nothing is ever begun again."""
        if self.checkpoint.exists():
            return read_bytes(self.checkpoint)
        if results := [*self.path.glob(self.policy.name), *sorted(self.snapshots.glob("*"))[-1:]]:
            raise UserError(
                f"{self.path} has lost its checkpoint. "
                f"Start a new run with {option_set_to('init', str(results[0]))}."
            )
        return None

    def snapshot(self, steps: int) -> Path:
        """The file of the snapshot taken at a step. The names sort by age."""
        return self.snapshots / f"step-{steps:012d}.safetensors"

    def keep_a_foreign_policy(self) -> None:
        """Set the policy aside if it is none of the snapshots: then a user has put it there."""
        newest_first = sorted(self.snapshots.glob("step-*"), reverse=True)
        if self.policy.exists() and not any(cmp(self.policy, f, False) for f in newest_first):
            set_aside(self.policy)

    def forget_after(self, steps: int) -> None:
        """Remove what a killed run wrote after its last checkpoint; it will be made again."""
        for file in self.snapshots.glob(f"step-{'[0-9]' * 12}.safetensors"):
            if file.name > self.snapshot(steps).name:
                file.unlink()
        for own in (self.checkpoint, self.policy, self.log, self.snapshots / "step-*"):
            for file in own.parent.glob(f".{own.name}{PARTIAL_FILES}"):
                file.unlink()


def _about_this_run() -> dict[str, Any]:
    return {
        "version": RUN_VERSION,
        "started_in": str(Path.cwd()),
        "python": platform.python_version(),
        "libraries": {name: version(name) for name in _LIBRARIES},
    }
