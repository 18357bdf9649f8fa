"""Writing an export's files without destroying anyone's work."""

import hashlib
import json
import warnings
from pathlib import Path

from ..support.errors import UserError
from ..support.files import parse_json, read_limited, write_atomically
from ..support.limits import TEXT_BYTES
from ..support.spelling import option, spelled

RECORD = ".exported.json"
# The record of the files that an export is about to write, in case it is stopped halfway.
BEGUN = ".exporting.json"
RECORD_VERSION = 1


def save(files: dict[str, bytes], folder: Path, *, force: bool) -> list[Path]:
    """Write files, and a record of their digests by which a later export knows them unedited."""
    written, begun = _read_record(folder / RECORD), _read_record(folder / BEGUN)
    for name, content in files.items():
        path = folder / name
        ours = (written.get(name), begun.get(name), _digest(content))
        if not force and path.exists() and _digest_of(path) not in ours:
            cause = "has been edited" if name in written else "is not from an earlier export"
            forced = spelled(command="--force", python="force=True")
            raise UserError(
                f"{path} {cause}. Choose another {option('out')}, or replace it with {forced}."
            )
    if begun:  # An export was stopped. Record the files that it did write, before its list goes.
        written |= {name: begun[name] for name in begun if _digest_of(folder / name) == begun[name]}
        _write_record(folder / RECORD, written)
    digests = {name: _digest(content) for name, content in files.items()}
    _write_record(folder / BEGUN, digests)
    for name, content in files.items():
        write_atomically(folder / name, content)
    _write_record(folder / RECORD, written | digests)
    (folder / BEGUN).unlink(missing_ok=True)
    if stale := [name for name in sorted(written.keys() - files) if (folder / name).exists()]:
        warnings.warn(f"{folder} still holds an earlier export's {', '.join(stale)}.", stacklevel=1)
    return [folder / name for name in files]


def _read_record(path: Path) -> dict[str, str]:
    """The recorded digests. A record that cannot be read vouches for nothing."""
    try:
        record = parse_json(read_limited(path, TEXT_BYTES))
        return dict(record["sha256"]) if record["version"] == RECORD_VERSION else {}
    except (ValueError, LookupError, TypeError):
        return {}


def _write_record(path: Path, digests: dict[str, str]) -> None:
    record = {"version": RECORD_VERSION, "sha256": digests}
    write_atomically(path, json.dumps(record, indent=2, sort_keys=True) + "\n")


def _digest_of(path: Path) -> str:
    """A file's digest, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
