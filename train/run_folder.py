"""The files of a run."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from ..support.errors import UserError, check_version
from ..support.files import claim_folder, decode, read_bytes, write_atomically
from .settings import Settings, as_stored

RUN_VERSION = 1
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
        self.progress = self.path / "progress.csv"
        self.tensorboard = self.path / "tensorboard"
        self.curve = self.path / "curve.png"

    def create(self, settings: Settings) -> None:
        """Start a run in a folder that holds nothing yet."""
        resumable = f"Go on with --resume {self.path}, or choose another --out."
        claim_folder(self.path, resumable if self.settings.exists() else "Choose another --out.")
        self.write_about()
        self.write_settings(settings)

    def read_settings(self) -> Settings:
        """The settings that the run was last started with."""
        for needed in (self.settings, self.checkpoint if self.checkpoint.exists() else self.about):
            if not needed.exists():
                raise UserError(f"{self.path} is not a run folder: it has no {needed.name}.")
        self.started_in()  # A newer release's settings must be refused for its version.
        return Settings.from_toml(self.settings)

    def require_settings(self, settings: Settings) -> None:
        """Refuse to go on with a run that was made with other settings."""
        if self.read_settings() != settings:
            raise UserError(f"{self.path} was made with other settings. Choose another --out.")

    def write_settings(self, settings: Settings) -> None:
        """Save the settings in the form that `--config` reads."""
        write_atomically(self.settings, tomli_w.dumps(as_stored(settings)))

    def write_about(self) -> None:
        """Save the format's version, the libraries' versions and where the run was started."""
        about = {
            "version": RUN_VERSION,
            "started_in": str(Path.cwd()),
            "python": platform.python_version(),
            "libraries": {name: version(name) for name in _LIBRARIES},
        }
        write_atomically(self.about, json.dumps(about, indent=2) + "\n")

    def started_in(self) -> Path:
        """The folder that relative paths in the settings count from; here, if that is gone."""
        if not self.about.exists():
            self.write_about()
        try:
            about: dict[str, Any] = dict(json.loads(decode(read_bytes(self.about))))
        except (TypeError, ValueError) as error:
            raise UserError(f"{self.about} is damaged. Delete it and try again.") from error
        check_version(str(self.about), about.get("version"), RUN_VERSION)
        origin = Path(about.get("started_in", "."))
        return origin if origin.is_dir() else Path()

    def read_checkpoint(self) -> bytes | None:
        """The checkpoint, or None for a run that has not begun. Nothing is ever begun again."""
        if self.checkpoint.exists():
            return read_bytes(self.checkpoint)
        if results := [*self.path.glob(self.policy.name), *sorted(self.snapshots.glob("*"))[-1:]]:
            raise UserError(
                f"{self.path} has lost its checkpoint. Start a new run with --init {results[0]}."
            )
        return None

    def snapshot(self, steps: int) -> Path:
        """The file of the snapshot taken at a step. The names sort by age."""
        return self.snapshots / f"step-{steps:012d}.safetensors"

    def forget_after(self, steps: int) -> None:
        """Remove what a killed run wrote after its last checkpoint; it will be made again."""
        for file in self.snapshots.glob(f"step-{'[0-9]' * 12}.safetensors"):
            if file.name > self.snapshot(steps).name:
                file.unlink()
        for file in self.path.rglob(".*.partial"):
            file.unlink()
