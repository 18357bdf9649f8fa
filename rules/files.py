"""Reading users' text and writing files so that nothing is lost."""

import codecs
import os
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from .errors import UserError

LOCK_FILE = ".lock"


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8 with or without a BOM, UTF-16 with one, or else Latin-1."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("latin-1")


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """The file's content, or its first `limit` bytes."""
    try:
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, in any encoding that `decode` knows and with any line ends."""
    text = decode(read_bytes(path)).replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error


@contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    with atomic_writer(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def claim_folder(path: Path, cure: str = "Choose another --out.") -> None:
    """Make a writable folder for output, refusing one that already holds something."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(each.name != LOCK_FILE for each in path.iterdir()):
            raise UserError(f"{path} is not empty. {cure}")
        (path / ".probe").touch()
        (path / ".probe").unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


def unused_path(path: Path) -> Path:
    """`path` if it is free, else the first free one of name-2, name-3 and so on."""
    numbered = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in count(2))
    return next(other for other in numbered if not other.exists()) if path.exists() else path


def _unwritable(path: Path, error: OSError) -> UserError:
    in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file stands where a folder is needed" if in_the_way else error.strerror
    return UserError(f"Cannot write {path}: {cause}. Choose a writable place with room.")
