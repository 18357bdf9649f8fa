"""The record file of a match, a league or a comparison."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from ..support.files import atomic_writer
from ..support.outputs import check_output, locked
from ..support.spelling import option


def check_unused(path: Path) -> None:
    """Refuse to record over a file."""
    check_output(path, f"Choose another file for {option('record')}.")


@contextmanager
def record_writer(path: Path) -> Iterator[BinaryIO]:
    """A new file that no other process records to. After Ctrl-C, it keeps what was written."""
    interrupt = None
    with ExitStack() as claim, atomic_writer(path, replace=False) as file:
        claim.enter_context(locked(path, "recording"))
        check_unused(path)
        try:
            yield file
        except KeyboardInterrupt as error:
            if not file.tell():
                raise
            interrupt = error
    if interrupt:
        raise interrupt
