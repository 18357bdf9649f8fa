"""Importing `file.py:name`. Only what the user has named comes here, never a file's own word."""

import hashlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from ..rules.errors import UserError, suggestion
from ..rules.files import read_bytes


def names_code(text: str) -> bool:
    """Whether `text` has the form `file.py:name`."""
    return text.rpartition(":")[0].endswith(".py")


def import_object(reference: str) -> Any:
    """The object that `file.py:name` names."""
    if not names_code(reference):
        raise UserError(f"'{reference}' must name a file and an object in it, as in file.py:name.")
    file, _, name = reference.rpartition(":")
    module = _import_file(Path(file).expanduser())
    if not hasattr(module, name):
        raise UserError(f"{file} defines no '{name}'." + suggestion(name, vars(module)))
    return getattr(module, name)


def describe(error: BaseException, file: str | None) -> str:
    """An error in a user's file, on one line, with the last line of that file that ran."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    where = f" ({Path(file).name}, line {lines[-1]})" if file and lines else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{where}"


def _import_file(path: Path) -> ModuleType:
    source = read_bytes(path)
    file = str(path.resolve())
    name = "sevens_user_" + hashlib.sha256(file.encode() + source).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Its neighbours can be imported, as in a script, but cannot shadow installed packages.
    if (folder := str(Path(file).parent)) not in sys.path:
        sys.path.append(folder)
    try:
        # Compiled from the bytes just read: cached bytecode misses an edit within one second.
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise UserError(f"Cannot import {path}: {describe(error, file)}.") from error
    return module
