"""A run's numbers, in TensorBoard and in progress.csv. Nothing here needs torch."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from .progress_table import ProgressTable


class EventFile:
    """A TensorBoard event file, which tells TensorBoard to drop older events from `first_step` on.

    It is written in the caller's thread. The usual writer has a thread of its own, which can
    hang on Ctrl-C and cannot report a full disk.
    """

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        # TensorBoard reads a folder's files in the order of their names.
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        self.path = folder / f"events.out.tfevents.{seconds}.{nanoseconds:09d}"
        self._records = RecordWriter(self.path.open("xb"))
        self.add_event(Event(step=first_step, file_version="brain.Event:2"))
        self.add_event(Event(step=first_step, session_log=SessionLog(status=SessionLog.START)))

    def add_event(self, event: Event) -> None:
        """Write an event through to the file."""
        event.wall_time = event.wall_time or time.time()
        self._records.write(event.SerializeToString())
        self._records.flush()

    def add(self, step: int, numbers: Mapping[str, float]) -> None:
        """Add a point to the curve of each number."""
        values = [Summary.Value(tag=name, simple_value=value) for name, value in numbers.items()]
        self.add_event(Event(step=step, summary=Summary(value=values)))

    def add_settings(self, step: int, settings: Mapping[str, Any]) -> None:
        """Show the settings in the HParams dashboard, which takes only numbers and text."""
        shown = {name: _as_hparam(value) for name, value in settings.items()}
        self.add_event(Event(step=step, summary=hparams_pb(shown)))

    def close(self) -> None:
        """Close the file. What a full disk has kept out of it was reported when it was added."""
        with suppress(OSError):
            self._records.close()


def _as_hparam(value: Any) -> bool | float | str:
    if isinstance(value, Mapping):
        return " ".join(f"{name}@{weight:g}" for name, weight in value.items())
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    exact = isinstance(value, float) or (isinstance(value, int) and value < 2**53)
    return value if exact else str(value)


class Logger(Protocol):
    """The part of Stable-Baselines3's logger that a run uses, so that callbacks can have theirs."""

    def record(self, key: str, value: float) -> None:
        """Set a number of the next row."""

    def record_mean(self, key: str, value: float) -> None:
        """Add to the values whose mean is a number of the next row."""

    def dump(self, step: int) -> None:
        """Write the row."""


class PlainLogger:
    """The logger of a run without callbacks."""

    def __init__(self, table: ProgressTable, events: EventFile) -> None:
        self._table, self._events = table, events
        self._row: dict[str, float] = {}
        self._counts: Counter[str] = Counter()

    def record(self, key: str, value: float) -> None:
        self._row[key] = value

    def record_mean(self, key: str, value: float) -> None:
        self._counts[key] += 1
        mean = self._row.get(key, 0.0)
        self._row[key] = mean + (value - mean) / self._counts[key]

    def dump(self, step: int) -> None:
        self._table.add(step, self._row)
        self._events.add(step, self._row)
        self._row.clear()
        self._counts.clear()
