"""Reading files, within their limits, with a clear error for any that cannot be read."""

import io
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import UserError, check_version
from .limits import MIB, NESTING, TEXT_BYTES, Limit

_TOO_DEEP = f"it is nested more than {NESTING.most} levels deep"
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{NESTING.most}}}")


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """The file's content, or its first `limit` bytes."""
    with _reading(path), path.open("rb") as file:
        return file.read(limit)


def read_limited(path: Path, limit: Limit) -> bytes:
    """The file's content. One that is past the limit is refused unread."""
    parts = []
    with _reading(path), path.open("rb") as file:
        limit.check(os.fstat(file.fileno()).st_size, path)
        while part := file.read(MIB):  # A pipe has no size.
            parts.append(part)
            limit.check(sum(map(len, parts)), path)
    return b"".join(parts)


def read_lines(path: Path, limit: Limit) -> Iterator[str]:
    """A UTF-8 file's lines, one at a time, with any line ends."""
    with _reading(path), path.open(encoding="utf-8-sig") as text:
        for number, line in enumerate(iter(lambda: text.readline(limit.most + 1), ""), start=1):
            if len(line) > limit.most:
                raise UserError(f"{path}, line {number}: The limit is {limit.most:,} {limit.what}.")
            yield line


def read_text(path: Path) -> str:
    """A small UTF-8 file, with any line ends."""
    with _reading(path):
        return io.TextIOWrapper(io.BytesIO(read_limited(path, TEXT_BYTES)), "utf-8-sig").read()


def read_versioned(path: Path, newest: int, cure: str) -> dict[str, Any]:
    """A JSON object of ours, in a version that this release reads. `cure` is for a damaged one."""
    text = read_text(path)
    try:
        stored = dict(parse_json(text))
    except (TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged. {cure}") from error
    check_version(str(path), stored.get("version"), newest)
    return stored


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
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        cure = "Save it again with the encoding UTF-8."
        raise UserError(f"{path} is not UTF-8 text. {cure}") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def exists(path: str) -> bool:
    """Whether a path that a user wrote leads anywhere. Text that cannot be a path does not."""
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111
