"""Writing an export's files without destroying anyone's work."""

import hashlib
import json
import warnings
from pathlib import Path

from ..support.errors import UserError
from ..support.files import read_bytes, write_atomically

RECORD = ".exported.json"
RECORD_VERSION = 1


def save(files: dict[str, bytes], folder: Path, *, force: bool) -> list[Path]:
    """Write files, and a record of their digests by which a later export knows them unedited."""
    written = _read_record(folder / RECORD)
    for name, content in files.items():
        path = folder / name
        ours = (written.get(name), _digest(content))
        if not force and path.exists() and _digest(read_bytes(path)) not in ours:
            cause = "has been edited" if name in written else "is not from an earlier export"
            raise UserError(f"{path} {cause}. Choose another --out, or replace it with --force.")
    for name, content in files.items():
        write_atomically(folder / name, content)
        written[name] = _digest(content)
    record = {"version": RECORD_VERSION, "sha256": written}
    write_atomically(folder / RECORD, json.dumps(record, indent=2, sort_keys=True) + "\n")
    if stale := [name for name in sorted(written.keys() - files) if (folder / name).exists()]:
        warnings.warn(f"{folder} still holds an earlier export's {', '.join(stale)}.", stacklevel=1)
    return [folder / name for name in files]


def _read_record(path: Path) -> dict[str, str]:
    """The recorded digests. A record that cannot be read vouches for nothing."""
    try:
        record = json.loads(path.read_bytes())
        return dict(record["sha256"]) if record["version"] == RECORD_VERSION else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
