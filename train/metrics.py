"""A run's numbers, in TensorBoard and in a CSV file."""

import csv
import io
import math
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter, TensorBoardOutputFormat
from torch.utils.tensorboard import SummaryWriter

from ..support.files import atomic_writer
from .run_folder import RunFolder


class CsvLog(KVWriter):
    """One row a dump, with a column for every number ever logged.

    Opened at a checkpoint, it keeps the rows before `first_step` and drops the rest.
    """

    def __init__(self, path: Path, first_step: int) -> None:
        self._path = path
        self._columns = ["step"]
        if path.exists():
            with path.open(newline="", encoding="utf-8") as file:
                self._columns = next(csv.reader(file), self._columns)
        self._rewrite(first_step)

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        row = {
            key: value if isinstance(value, int) else f"{float(value):.6g}"
            for key, value in key_values.items()
            if isinstance(value, Real) and math.isfinite(value)
        }
        if new := sorted(row.keys() - self._columns):
            self._columns += new
            self._rewrite(math.inf)
        with self._path.open("a", newline="", encoding="utf-8") as file:
            csv.DictWriter(file, self._columns).writerow(row | {"step": step})

    def close(self) -> None:
        """The file is open only while it is written."""

    def _rewrite(self, first_dropped: float) -> None:
        with atomic_writer(self._path) as file:
            text = io.TextIOWrapper(file, "utf-8", newline="")
            writer = csv.DictWriter(text, self._columns)
            writer.writeheader()
            writer.writerows(row for row in _rows(self._path) if int(row["step"]) < first_dropped)
            text.detach()


class TensorBoardLog(TensorBoardOutputFormat):
    """Stable-Baselines3's writer, told to discard events from `first_step` on: one curve."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self.writer = SummaryWriter(str(folder), purge_step=first_step)
        self._is_closed = False


def open_logs(folder: RunFolder, first_step: int) -> list[KVWriter]:
    """Both logs, ready to go on from `first_step`."""
    return [CsvLog(folder.progress, first_step), TensorBoardLog(folder.tensorboard, first_step)]


def read_progress(path: Path) -> Iterator[dict[str, float]]:
    """The rows of a progress.csv, without their empty cells."""
    for row in _rows(path):
        yield {key: float(value) for key, value in row.items() if value}


def _rows(path: Path) -> Iterator[dict[str, str]]:
    if path.exists():
        with path.open(newline="", encoding="utf-8") as file:
            # A kill or a full disk can leave half a last line.
            yield from csv.DictReader(line for line in file if line.endswith("\n"))
