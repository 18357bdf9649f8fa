"""Writing a file so that a kill or a full disk leaves either the old one or the new, whole."""

import os
import secrets
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from .errors import UserError


@contextmanager
def atomic_writer(path: Path, *, replace: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk.

    Without `replace`, a file that has meanwhile appeared at `path` stays, and this one takes the
    next free name, with a warning.
    """
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        empty = path.is_file() and not path.stat().st_size
        target = path if replace or empty else reserved_path(path)
        partial.replace(target)
        if target != path:
            warnings.warn(f"{path} has appeared meanwhile, so {target} is used.", stacklevel=1)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    with atomic_writer(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def unused_path(path: Path) -> Path:
    """`path` if it is free, else the first free one of name-2, name-3 and so on."""
    numbered = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in count(2))
    return next(each for each in chain([path], numbered) if not os.path.lexists(each))


def unwritable(path: Path, error: OSError) -> UserError:
    in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file stands where a folder is needed" if in_the_way else error.strerror
    return UserError(f"Cannot write {path}: {cause}. Choose a writable place with room.")


def reserved_path(path: Path) -> Path:
    """Create `path` empty, or else the next free name. No other process can get the same one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (free := unused_path(path)).touch(exist_ok=False)
            return free
