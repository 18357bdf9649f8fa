"""Keeping two processes out of one output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import UserError
from .files import LOCK_FILE


@contextmanager
def locked(folder: Path, doing: str) -> Iterator[None]:
    """Keep other processes out of `folder`. The lock goes with this one, however it ends."""
    try:
        held = FileLock(folder / LOCK_FILE).acquire(blocking=False)
    except Timeout as error:
        raise UserError(f"Another process is {doing} in {folder}. Stop it.") from error
    with held:
        yield
