"""Reading users' text and writing files so that nothing is lost."""

import codecs
import io
import json
import os
import re
import secrets
import tempfile
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

from .errors import UserError
from .limits import MIB, NESTING, TEXT_BYTES, Limit

LOCK_FILE = ".lock"
PARTIAL_FILES = ".*.partial"

_TOO_DEEP = f"it is nested more than {NESTING.most} levels deep"
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{NESTING.most}}}")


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
        raise _unreadable(path, error) from error


def read_limited(path: Path, limit: Limit) -> bytes:
    """The file's content. One that is past the limit is refused unread."""
    parts = []
    try:
        with path.open("rb") as file:
            limit.check(os.fstat(file.fileno()).st_size, path)
            while part := file.read(MIB):  # A pipe has no size.
                parts.append(part)
                limit.check(sum(map(len, parts)), path)
    except OSError as error:
        raise _unreadable(path, error) from error
    return b"".join(parts)


def read_lines(path: Path, limit: Limit) -> Iterator[str]:
    """A text file's lines, one at a time, as `decode` reads them and with any line ends."""
    try:
        with path.open("rb") as file:
            wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            # Latin-1 keeps every byte as it is, for `decode`.
            text = io.TextIOWrapper(file, "utf-16" if wide else "latin-1", errors="replace")
            for number, line in enumerate(iter(lambda: text.readline(limit.most + 1), ""), start=1):
                if len(line) > limit.most:
                    raise UserError(
                        f"{path}, line {number}: The limit is {limit.most:,} {limit.what}."
                    )
                yield line if wide else decode(line.encode("latin-1"))
    except OSError as error:
        raise _unreadable(path, error) from error


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, in any encoding that `decode` knows and with any line ends."""
    text = decode(read_limited(path, TEXT_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    try:
        return parse_toml(text)
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error


def parse_toml(text: str) -> dict[str, Any]:
    """`tomllib.loads`, raising only `ValueError`."""
    if _DEEP_KEY.search(text):  # tomllib takes quadratic time over a key like a.b.c.d...
        raise ValueError(_TOO_DEEP)
    parsed: dict[str, Any] = _parse(tomllib.loads, text)
    return parsed


def parse_json(text: str | bytes) -> Any:
    """`json.loads`, raising only `ValueError`."""
    return _parse(json.loads, text)


def _parse(loads: Callable[[Any], Any], text: str | bytes) -> Any:
    try:
        parsed = loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError as error:
        if type(error) is ValueError:  # Python's own limit. A wrong syntax raises a subclass.
            raise ValueError("it holds a number of thousands of digits") from None
        raise
    # Nesting that the parser survives can still overflow the stack in `repr` or `==`.
    level = [parsed]
    for _ in range(NESTING.most + 1):
        groups = [each for each in level if isinstance(each, dict | list)]
        if not groups:
            return parsed
        level = [v for each in groups for v in (each.values() if isinstance(each, dict) else each)]
    raise ValueError(_TOO_DEEP)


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
        partial.replace(path if replace else reserved_path(path))
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def reserved_path(path: Path) -> Path:
    """Create `path` empty, or else the next free name. No other process can get the same one."""
    while True:
        free = unused_path(path)
        with suppress(FileExistsError):
            free.touch(exist_ok=False)
            if free != path:
                warnings.warn(f"{path} has appeared meanwhile, so {free} is used.", stacklevel=1)
            return free


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    with atomic_writer(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def claim_folder(path: Path, cure: str = "Choose another --out.") -> None:
    """Make a writable folder for output, refusing one that already holds something."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        if _holds_work(path):
            raise UserError(f"{path} is not empty. {cure}")
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def _holds_work(folder: Path) -> bool:
    """Whether there is more than a killed command leaves: a lock, half a file, empty folders."""
    return any(
        _holds_work(each)
        if each.is_dir() and not each.is_symlink()
        else not (each.name == LOCK_FILE or each.match(PARTIAL_FILES))
        for each in folder.iterdir()
    )


def unused_path(path: Path) -> Path:
    """`path` if it is free, else the first free one of name-2, name-3 and so on."""
    numbered = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in count(2))
    return next(each for each in chain([path], numbered) if not os.path.lexists(each))


def _unreadable(path: Path, error: OSError) -> UserError:
    return UserError(f"Cannot read {path}: {error.strerror}. Check the path.")


def _unwritable(path: Path, error: OSError) -> UserError:
    in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file stands where a folder is needed" if in_the_way else error.strerror
    return UserError(f"Cannot write {path}: {cause}. Choose a writable place with room.")


def exists(path: str) -> bool:
    """Whether a path that a user wrote leads anywhere. Text that cannot be a path does not."""
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111
