"""Importing `file.py:name`. The name must come from the user, never from a policy file.

A file's *neighbours* are the modules and packages in its folder that it imports.
"""

import ast
import hashlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from .errors import UserError, suggestion
from .files import read_bytes

# The standard library and sevens are never neighbours, even if the folder has a file of that name.
_NEVER_NEIGHBOURS = sys.stdlib_module_names | {__name__.partition(".")[0]}
# Each neighbour's digest when it was last seen, keyed by its first file. A change means an edit.
_OFFERED: dict[Path, str] = {}


def names_code(text: str) -> bool:
    """Whether `text` has the form `file.py:name`."""
    return text.rpartition(":")[0].endswith(".py")


def import_object(reference: str, copy: int | None = None) -> Any:
    """The object that `file.py:name` names.

    For a numbered `copy`, the file and its neighbours are run afresh, and share nothing.
    """
    if not names_code(reference):
        raise UserError(f"'{reference}' must name a file and an object in it, as in file.py:name.")
    file, _, name = reference.rpartition(":")
    module = _import_file(Path(file).expanduser(), copy)
    if not hasattr(module, name):
        raise UserError(f"{file} defines no '{name}'." + suggestion(name, vars(module)))
    return getattr(module, name)


def error_line(error: BaseException, file: str | None) -> str:
    """An error in a user's file, on one line, with the last line of that file that ran."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    where = f" ({Path(file).name}, line {lines[-1]})" if file and lines else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{where}"


def code_digest(path: Path) -> str:
    """A digest of a file and of the neighbours that it imports, wherever they lie."""
    return _digest([path, *(file for files in _neighbours(path).values() for file in files)])


def _digest(files: list[Path]) -> str:
    return hashlib.sha256(b"\0".join(map(read_bytes, files))).hexdigest()


def _import_file(path: Path, copy: int | None) -> ModuleType:
    source = read_bytes(path)
    file = str(path.resolve())
    name = "sevens_user_" + hashlib.sha256(f"{file}{code_digest(path)}".encode()).hexdigest()[:16]
    if copy is not None:
        name += f"_{copy}"
    elif name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # Compiled from the bytes just read: cached bytecode misses an edit within one second.
        with _own_neighbours(Path(file), afresh=copy is not None):
            exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise UserError(f"Cannot import {path}: {error_line(error, file)}.") from error
    return module


@contextmanager
def _own_neighbours(path: Path, *, afresh: bool) -> Iterator[None]:
    """Let a file import its neighbours as they are now, as a script does.

    Two versions of a bot often have helpers of the same name, and each must get its own.
    """
    shared: dict[str, ModuleType] = {}
    for name, files in _neighbours(path).items():
        digest = _digest(files)
        edited, _OFFERED[files[0]] = _OFFERED.get(files[0], digest) != digest, digest
        loaded = {key: m for key, m in sys.modules.items() if key.partition(".")[0] == name}
        origins = {Path(f).resolve() for m in loaded.values() if (f := getattr(m, "__file__", ""))}
        installed = any({"site-packages", "dist-packages"} & {*file.parts} for file in origins)
        stale = edited or not origins <= {file.resolve() for file in files}
        if not installed and (stale or afresh):
            shared |= {} if stale else loaded
            for key in loaded:
                del sys.modules[key]
    sys.path.insert(0, folder := str(path.parent))
    try:
        yield
    finally:
        sys.modules.update(shared)
        sys.path.remove(folder)
        if folder not in sys.path:  # For later imports, where it can shadow nothing of ours.
            sys.path.append(folder)


def _neighbours(path: Path) -> dict[str, list[Path]]:
    """The files of each module beside `path` that it imports, directly or through another."""
    folder, found, unread = path.resolve().parent, dict[str, list[Path]](), [path]
    while unread:
        for name in sorted(_imported_names(unread.pop()) - found.keys()):
            if files := [*folder.glob(f"{name}.py"), *sorted(folder.glob(f"{name}/**/*.py"))]:
                found[name] = files
                unread += files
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
    return {name.partition(".")[0] for name in names} - _NEVER_NEIGHBOURS
