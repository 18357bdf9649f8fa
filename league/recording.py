"""The record file of a match, a league or a comparison."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from ..support.errors import UserError
from ..support.files import atomic_writer
from ..support.spelling import option


def check_unused(path: Path) -> None:
    """Refuse to record over a file."""
    if os.path.lexists(path):
        raise UserError(f"{path} already exists. Choose another file for {option('record')}.")


@contextmanager
def record_writer(path: Path) -> Iterator[BinaryIO]:
    """A new file that no other process records to. After Ctrl-C, it keeps what was written."""
    interrupt = None
    with ExitStack() as claim, atomic_writer(path, replace=False) as file:
        claim.enter_context(_claimed(path))
        check_unused(path)
        try:
            yield file
        except KeyboardInterrupt as error:
            if not file.tell():
                raise
            interrupt = error
    if interrupt:
        raise interrupt


@contextmanager
def _claimed(path: Path) -> Iterator[None]:
    # Named like a half-written file, so that one left by a kill is not taken for a user's work.
    lock = path.with_name(f".{path.name}.lock.partial")
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout as error:
        raise UserError(
            f"Another process is recording to {path}. Choose another file for {option('record')}."
        ) from error
    try:
        with held:
            yield
    finally:
        with suppress(OSError):
            lock.unlink()
