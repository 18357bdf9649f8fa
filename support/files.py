"""Reading users' text and writing files so that nothing is lost."""

import io
import json
import os
import re
import secrets
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

from .errors import UserError
from .limits import MIB, NESTING, TEXT_BYTES, Limit

_TOO_DEEP = f"it is nested more than {NESTING.most} levels deep"
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{NESTING.most}}}")


def decode(data: bytes, source: object) -> str:
    """UTF-8 text, with or without a byte order mark. Errors call it `source`."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(source) from error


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
    """A UTF-8 file's lines, one at a time, with any line ends."""
    try:
        with path.open(encoding="utf-8-sig") as text:
            for number, line in enumerate(iter(lambda: text.readline(limit.most + 1), ""), start=1):
                if len(line) > limit.most:
                    raise UserError(
                        f"{path}, line {number}: The limit is {limit.most:,} {limit.what}."
                    )
                yield line
    except UnicodeDecodeError as error:
        raise _not_utf8(path) from error
    except OSError as error:
        raise _unreadable(path, error) from error


def read_text(path: Path) -> str:
    """A small UTF-8 file, with any line ends."""
    return "".join(io.StringIO(decode(read_limited(path, TEXT_BYTES), path), newline=None))


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file."""
    text = read_text(path)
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


def reserved_path(path: Path) -> Path:
    """Create `path` empty, or else the next free name. No other process can get the same one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (free := unused_path(path)).touch(exist_ok=False)
            return free


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    with atomic_writer(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def unused_path(path: Path) -> Path:
    """`path` if it is free, else the first free one of name-2, name-3 and so on."""
    numbered = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in count(2))
    return next(each for each in chain([path], numbered) if not os.path.lexists(each))


def _not_utf8(source: object) -> UserError:
    return UserError(f"{source} is not UTF-8 text. Save it again with the encoding UTF-8.")


def _unreadable(path: Path, error: OSError) -> UserError:
    return UserError(f"Cannot read {path}: {error.strerror}. Check the path.")


def unwritable(path: Path, error: OSError) -> UserError:
    in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file stands where a folder is needed" if in_the_way else error.strerror
    return UserError(f"Cannot write {path}: {cause}. Choose a writable place with room.")


def exists(path: str) -> bool:
    """Whether a path that a user wrote leads anywhere. Text that cannot be a path does not."""
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111
