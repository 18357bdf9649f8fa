"""The one guard for what we write where a user's work may lie.

A file is *ours* while it is as we wrote it. `.exported.json`, in its folder, keeps the digests that
tell. Only a file of ours is ever replaced unasked. A writer whose files have no suffix of their own
names its `kind`, and then shares none with other writers.
"""

import hashlib
import json
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import UserError
from .option_advice import option
from .reading import parse_json, read_text
from .writing import unused_path, unwritable, write_atomically

RECORD = ".exported.json"
RECORD_VERSION = 1
LOCK_FILE = ".lock"
PARTIAL_FILES = ".*.partial"


def check_output(path: Path, cure: str = "", *, kind: str = "") -> None:
    """Refuse a path that holds someone's work. Call it before the work that would go there."""
    if os.path.lexists(path) and not is_ours(path, kind):
        known = path.name in written_in(path.parent)
        cause = "has been edited, or is another command's" if known else "may be someone's work"
        raise UserError(f"{path} exists, and {cause}. {cure or _another_out()}")


def write_output(path: Path, content: bytes | str, *, kind: str = "") -> None:
    """`write_outputs` for one file."""
    write_outputs(path.parent, {path.name: content}, kind=kind)


def write_outputs(
    folder: Path, files: Mapping[str, bytes | str], *, force: bool = False, kind: str = ""
) -> list[Path]:
    """Write files by name, as ours. Without `force`, one in the way that is not gets a new name."""
    contents = {name: c.encode() if isinstance(c, str) else c for name, c in files.items()}
    digests = {name: _digest(content, kind) for name, content in contents.items()}
    with locked(folder / RECORD, "writing", wait=True):
        for name, digest in digests.items():
            path = folder / name
            in_the_way = os.path.lexists(path) and not (force or is_ours(path, kind))
            if in_the_way and _file_digest(path, kind) != digest:
                set_aside(path)
        written, begun = _read_record(folder)
        written |= {name: d for name, d in begun.items() if _file_digest(folder / name, kind) == d}
        _write_record(folder, sha256=written, begun=digests)  # In case we are stopped halfway.
        for name, content in contents.items():
            write_atomically(folder / name, content)
        _write_record(folder, sha256=written | digests)
    return [folder / name for name in files]


def is_ours(path: Path, kind: str = "") -> bool:
    """Whether a file is as `write_outputs` left it, or is empty, as a temporary one starts."""
    recorded = [digests.get(path.name) for digests in _read_record(path.parent)]
    return _file_digest(path, kind) in [*recorded, _digest(b"", kind)]


def written_in(folder: Path) -> dict[str, str]:
    """The digest of each file that was written to a folder, by name."""
    return _read_record(folder)[0]


@contextmanager
def claimed(folder: Path, doing: str, cure: str = "") -> Iterator[None]:
    """An empty folder that no other process can take meanwhile."""
    check_empty(folder, cure)
    with locked(folder, doing):
        check_empty(folder, cure)
        yield


def check_empty(folder: Path, cure: str = "") -> None:
    """Make a writable folder for output, refusing one that already holds something."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if _holds_work(folder):
            raise UserError(f"{folder} is not empty. {cure or _another_out()}")
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise unwritable(folder, error) from error


@contextmanager
def locked(path: Path, doing: str, *, wait: bool = False) -> Iterator[None]:
    """Keep other processes from a folder or a file, until this one ends in whatever way."""
    # A file's lock is named like a half-written file, so that it is not taken for a user's work.
    lock = path / LOCK_FILE if path.is_dir() else path.with_name(f".{path.name}.lock.partial")
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(lock).acquire(blocking=wait, poll_interval=0.005)
    except Timeout as error:
        raise UserError(f"Another process is {doing} in {path}. Stop it.") from error
    except OSError as error:
        raise unwritable(path, error) from error
    with held:
        try:
            yield
        finally:
            if lock.name != LOCK_FILE:  # While it is held, so that a waiter sees that it has gone.
                with suppress(OSError):
                    lock.unlink()


def _another_out() -> str:
    return f"Choose another {option('out')}."


def _holds_work(folder: Path) -> bool:
    """Whether there is more than a killed command leaves: our own notes, and empty folders."""
    return any(
        _holds_work(each)
        if each.is_dir() and not each.is_symlink()
        else not (each.name in (LOCK_FILE, RECORD) or each.match(PARTIAL_FILES))
        for each in folder.iterdir()
    )


def set_aside(path: Path) -> None:
    """Give a file a free name beside its own, and say so."""
    kept = unused_path(path.with_name(f"{path.stem}-kept{path.suffix}"))
    try:
        path.rename(kept)
    except OSError as error:
        raise unwritable(path, error) from error
    warnings.warn(f"{path} may hold your edits, so it is kept as {kept.name}.", stacklevel=1)


def _read_record(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The digests of finished writes and of begun ones. A damaged record vouches for nothing."""
    with suppress(ValueError, LookupError, TypeError):
        record = parse_json(read_text(folder / RECORD))
        if record["version"] == RECORD_VERSION:
            return dict(record["sha256"]), dict(record.get("begun", {}))
    return {}, {}


def _write_record(folder: Path, **digests: dict[str, str]) -> None:
    record = {"version": RECORD_VERSION, **digests}
    write_atomically(folder / RECORD, json.dumps(record, indent=2, sort_keys=True) + "\n")


def _digest(content: bytes, kind: str) -> str:
    digest = hashlib.sha256(kind.encode())
    digest.update(content)
    return digest.hexdigest()


def _file_digest(path: Path, kind: str) -> str:
    """A file's digest, or "" if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, lambda: hashlib.sha256(kind.encode())).hexdigest()
    return ""
