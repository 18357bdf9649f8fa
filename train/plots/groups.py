"""Finding runs, and putting together those that differ only in their seed."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...support.errors import UserError
from ..runs.folder import RunFolder
from ..runs.rows import series
from ..settings import Settings, as_stored

# More differences than this make a worse label than the folders' names do.
_MOST_SETTINGS_IN_A_LABEL = 3
_MOST_FOLDERS_IN_A_LABEL = 3


@dataclass(frozen=True)
class Run:
    """What a run's folder says, and the label that the user gave it, if any."""

    folder: RunFolder
    settings: Settings
    rows: list[dict[str, float]]
    label: str

    def series(self, *columns: str) -> list[list[float]]:
        """The values of these columns of the log, in each row that has them all."""
        return sorted(series(self.rows, *columns))

    @property
    def rivals(self) -> list[str]:
        """The `eval_opponents` in their order, as the log calls them: by any label."""
        columns = dict.fromkeys(column for row in self.rows for column in row)
        logged = [found[1] for c in columns if (found := re.fullmatch("eval/(.+)/win_rate", c))]
        named = [f"{name}=" for name in self.settings.eval_opponents]
        in_order = [rival for name in named for rival in logged if name.startswith(f"{rival}=")]
        return list(dict.fromkeys(in_order + logged))

    @property
    def is_exact(self) -> bool:
        """Whether it has logged its NashConv."""
        return bool(self.series("nash_conv"))

    @property
    def plays_out(self) -> bool:
        """Whether it learns from playouts, which are not steps. Not every log counts them."""
        known = self.settings.algorithm == "playouts" or self.settings.advantages == "paired"
        return known or any(row.get("rollout/playouts") for row in self.rows)


def read_run(folder: RunFolder, label: str = "") -> Run:
    """A run's settings and log. This imports none of the code that they name."""
    return Run(folder, folder.read_settings(), folder.read_log(), label)


def find_runs(names: Sequence[str | os.PathLike[str]]) -> list[Run]:
    """The runs that `[label=]FOLDER` names stand for. A folder of runs stands for them all."""
    if not names:
        raise UserError("Name at least one run's folder, or a sweep's.")
    runs: dict[Path, Run] = {}
    for name in (os.fspath(each) for each in names):
        # Unlike `Path.is_dir`, this is false for text that cannot be a path.
        splits = [("", name), *((name[:i], name[i + 1 :]) for i, c in enumerate(name) if c == "=")]
        found = [split for split in splits if os.path.isdir(os.path.expanduser(split[1]))]  # noqa: PTH111, PTH112
        if not found:
            raise UserError(f"There is no folder {name}. Name a run's folder, or a sweep's.")
        label, path = found[0][0], Path(found[0][1]).expanduser()
        folders = [RunFolder(path)]
        if not folders[0].is_run():
            inside = map(RunFolder, sorted(each for each in path.iterdir() if each.is_dir()))
            folders = [folder for folder in inside if folder.is_run()]
        if not folders:
            raise UserError(f"{path} holds no run. Name a run's folder, or a sweep's.")
        for folder in folders:
            run = read_run(folder, label)
            if (known := runs.setdefault(folder.path.resolve(), run)).label != label:
                raise UserError(f"{known.folder.path} is named twice, with different labels.")
    return list(runs.values())


def grouped(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Runs by the label of their curve. Those of one curve are seeds of one experiment."""
    groups: list[list[Run]] = []
    for run in runs:
        if (group := next((group for group in groups if _joins(run, group)), None)) is None:
            groups.append(group := [])
        group.append(run)
    labelled: dict[str, list[Run]] = {}
    for group in groups:
        label = _settings_apart(group, groups) or _folders_of(group)
        if group[0].label:
            shared = sum(other[0].label == group[0].label for other in groups) > 1
            label = f"{group[0].label}: {label}" if shared else group[0].label
        labelled[f"{label} ({group[0].folder.path})" if label in labelled else label] = group
    return labelled


def _settings_apart(group: Sequence[Run], groups: Sequence[Sequence[Run]]) -> str:
    """What tells some seeds from the other curves, or else from those in their folder, if short."""
    folder, own = group[0].folder.path.parent, _but_for_the_seed(group)
    neighbours = [other for other in groups if other[0].folder.path.parent == folder]
    for others in (groups, neighbours) if len(group) > 1 else ():
        stored = list(map(_but_for_the_seed, others))
        names = dict.fromkeys(name for settings in stored for name in settings)
        varied = [name for name in names if any(s.get(name) != own.get(name) for s in stored)]
        if 0 < len(varied) <= _MOST_SETTINGS_IN_A_LABEL:
            return " ".join(f"{name}={own.get(name)}" for name in varied)
    return ""


def _but_for_the_seed(group: Sequence[Run]) -> dict[str, Any]:
    return as_stored(replace(group[0].settings, seed=0))


def _folders_of(group: Sequence[Run]) -> str:
    paths = [str(run.folder.path) for run in group]
    if len(paths) <= _MOST_FOLDERS_IN_A_LABEL:
        return ", ".join(paths)
    return f"{paths[0]} and {len(paths) - 1} more"


def _joins(run: Run, group: Sequence[Run]) -> bool:
    seed, first = run.settings.seed, group[0]
    alike = run.label == first.label and run.settings == replace(first.settings, seed=seed)
    return alike and all(other.settings.seed != seed for other in group)
