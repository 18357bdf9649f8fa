"""Writing a run's numbers: to its log, and from there to progress.csv and TensorBoard."""

import math
import warnings
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from statistics import mean

from ...support.errors import UserError
from ...support.outputs import write_output
from ...support.writing import write_atomically
from .events import EventFile
from .folder import RunFolder
from .rows import LogRow, as_csv, as_lines


class RunLog:
    """Opened at a checkpoint, it keeps the rows before `first_step`. The rest are made again.

    `record`, `record_mean` and `dump` are as in Stable-Baselines3's logger.
    """

    def __init__(self, folder: RunFolder, first_step: int) -> None:
        self._folder, self._in_table = folder, -1
        self._rows = [row for row in folder.read_log() if row["step"] < first_step]
        write_atomically(folder.log, as_lines(self._rows))
        self.events = EventFile(folder.tensorboard, first_step)
        self._next: defaultdict[str, list[float]] = defaultdict(list)

    def record(self, key: str, value: float) -> None:
        """Set a number of the next row."""
        self._next[key] = [value]

    def record_mean(self, key: str, value: float) -> None:
        """Add to the values whose mean is a number of the next row."""
        self._next[key].append(value)

    def dump(self, step: int) -> None:
        """Write that row, to TensorBoard too."""
        row = {key: mean(values) for key, values in self._next.items()}
        self.add(step, row)
        self.events.add(step, row)
        self._next.clear()

    def add(self, step: int, numbers: Mapping[str, float]) -> None:
        """Add a row to the log. Numbers that are not finite are left out."""
        row: LogRow = {
            name: int(value) if isinstance(value, Integral) else float(value)
            for name, value in {**numbers, "step": step}.items()
            if math.isfinite(value)
        }
        self._rows.append(row)
        with self._folder.log.open("a", encoding="utf-8") as file:
            file.write(as_lines([row]))

    def write_table(self) -> bool:
        """Bring progress.csv up to date. False if that must wait for a spreadsheet to unlock it."""
        try:
            if self._in_table != len(self._rows):
                write_output(self._folder.progress, as_csv(self._rows))
        except UserError as error:
            if not isinstance(error.__cause__, PermissionError):
                raise
            return False
        self._in_table = len(self._rows)
        return True

    def close(self) -> None:
        """Close the files. A full disk has been reported by now, and the log has the rows."""
        self.events.close()
        with suppress(UserError):
            if not self.write_table():
                warnings.warn(
                    f"{self._folder.progress} is locked, and lacks the latest rows. Close it, and "
                    f"then {self._folder.how_to_resume} writes it again.",
                    stacklevel=1,
                )
