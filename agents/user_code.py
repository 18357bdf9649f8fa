"""Importing `file.py:name`. Only what the user has named comes here, never a file's own word."""

import ast
import hashlib
import importlib.util
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ..rules.errors import UserError, suggestion
from ..rules.files import read_bytes

# The folders that have been put on the import path for users' files.
_FOLDERS: set[str] = set()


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


def code_digest(path: Path) -> str:
    """A digest of a file and of the neighbours that it imports, wherever they lie."""
    files = [path, *(file for files in _neighbours(path).values() for file in files)]
    return hashlib.sha256(b"\0".join(map(read_bytes, files))).hexdigest()


def _import_file(path: Path) -> ModuleType:
    source = read_bytes(path)
    file = str(path.resolve())
    name = "sevens_user_" + hashlib.sha256(f"{file}{code_digest(path)}".encode()).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _offer_neighbours(Path(file))
    try:
        # Compiled from the bytes just read: cached bytecode misses an edit within one second.
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise UserError(f"Cannot import {path}: {describe(error, file)}.") from error
    return module


def _offer_neighbours(path: Path) -> None:
    """Let a file import its neighbours: before another user file's, but after installed packages.

    Two versions of a bot often have helpers of the same name, and each must get its own.
    """
    if str(path.parent) not in sys.path:
        _FOLDERS.add(str(path.parent))
    others = _FOLDERS - {str(path.parent)}
    sys.path[:] = [folder for folder in sys.path if folder not in _FOLDERS]
    sys.path += [str(path.parent), *others] if str(path.parent) in _FOLDERS else others
    for name in _neighbours(path):
        origin = Path(getattr(sys.modules.get(name), "__file__", None) or "")
        if str((origin.parent if origin.stem == "__init__" else origin).parent) in others:
            for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[loaded]


def _neighbours(path: Path) -> dict[str, list[Path]]:
    """The files of each module beside `path` that it imports, directly or through another."""
    folder, found, unread = path.resolve().parent, dict[str, list[Path]](), [path]
    while unread:
        for name in sorted(_imported_names(unread.pop()) - found.keys()):
            if (folder / name / "__init__.py").is_file():
                found[name] = sorted((folder / name).rglob("*.py"))
            elif (folder / f"{name}.py").is_file():
                found[name] = [folder / f"{name}.py"]
            unread += found.get(name, [])
    return found


def _imported_names(path: Path) -> set[str]:
    names = []
    source = read_bytes(path)
    with suppress(SyntaxError, ValueError):  # Importing the file reports these.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}
