"""TensorBoard's event files. Nothing here needs torch."""

import io
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from ...support.writing import write_atomically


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

    def close(self) -> None:
        """Close the file. What a full disk has kept out of it was reported when it was added."""
        with suppress(OSError):
            self._records.close()


def show_settings(folder: Path, settings: Mapping[str, Any]) -> None:
    """Put the settings in the HParams dashboard, in place of those that the run had before.

    TensorBoard keeps the first that it reads, so they have a file whose name sorts first.
    """
    shown = {name: _as_hparam(value) for name, value in settings.items()}
    records = RecordWriter(content := io.BytesIO())
    for event in (Event(file_version="brain.Event:2"), Event(summary=hparams_pb(shown))):
        event.wall_time = time.time()
        records.write(event.SerializeToString())
    write_atomically(folder / "events.out.tfevents.0.settings", content.getvalue())


def _as_hparam(value: Any) -> bool | float | str:
    """The dashboard takes only numbers and text."""
    if isinstance(value, Mapping):
        return " ".join(f"{name}@{weight:g}" for name, weight in value.items())
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    exact = isinstance(value, float) or (isinstance(value, int) and value < 2**53)
    return value if exact else str(value)
