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
from .reading import read_bytes

# The standard library and sevens are never neighbours, even if the folder has a file of that name.
_NEVER_NEIGHBOURS = sys.stdlib_module_names | {__name__.partition(".")[0]}
# Each neighbour's digest when it was last seen, keyed by its first file. A change means an edit.
_OFFERED: dict[Path, str] = {}


def names_code(text: str) -> bool:
    """Whether `text` has the form `file.py:name`."""
    return text.rpartition(":")[0].endswith(".py")


class Copy:
    """An import of a file that shares no state with any other, not even in its neighbours."""

    def __init__(self, path: Path, number: int) -> None:
        self.number, self._folder = number, path.resolve().parent
        own = (files for name, files in _neighbours(path).items() if not _is_installed(name))
        paths = [file.relative_to(self._folder).with_suffix("") for files in own for file in files]
        self._names = {".".join(each.parts) for p in paths for each in (p, *p.parents[:-1])}
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Meanwhile, an import of a neighbour gives this copy's. One thread may run at a time."""
        others = self._swap_in(self._modules)
        try:
            with _first_on_path(self._folder):
                yield
        finally:
            self._modules = self._swap_in(others)

    def _swap_in(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        taken = {name: sys.modules.pop(name) for name in self._names if name in sys.modules}
        sys.modules.update(modules)
        return taken


def import_object(reference: str, copy: Copy | None = None) -> Any:
    """The object that `file.py:name` names. For a `copy`, the file is run afresh."""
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


def _import_file(path: Path, copy: Copy | None) -> ModuleType:
    source = read_bytes(path)
    file = str(path.resolve())
    name = "sevens_user_" + hashlib.sha256(f"{file}{code_digest(path)}".encode()).hexdigest()[:16]
    if copy:
        name += f"_{copy.number}"
    elif name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # Compiled from the bytes just read: cached bytecode misses an edit within one second.
        with copy.running() if copy else _own_neighbours(Path(file)):
            exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise UserError(f"Cannot import {path}: {error_line(error, file)}.") from error
    return module


@contextmanager
def _own_neighbours(path: Path) -> Iterator[None]:
    """Let a file import its neighbours as they are now, as a script does.

    Two versions of a bot often have helpers of the same name, and each must get its own.
    """
    for name, files in _neighbours(path).items():
        digest = _digest(files)
        edited, _OFFERED[files[0]] = _OFFERED.get(files[0], digest) != digest, digest
        stale = edited or not _origins(name) <= {file.resolve() for file in files}
        if stale and not _is_installed(name):
            for key in _loaded(name):
                del sys.modules[key]
    with _first_on_path(path.parent):
        yield


@contextmanager
def _first_on_path(folder: Path) -> Iterator[None]:
    sys.path.insert(0, entry := str(folder))
    try:
        yield
    finally:
        sys.path.remove(entry)
        if entry not in sys.path:  # For later imports, where it can shadow nothing of ours.
            sys.path.append(entry)


def _loaded(package: str) -> list[str]:
    return [key for key in list(sys.modules) if key.partition(".")[0] == package]


def _origins(package: str) -> set[Path]:
    files = (getattr(sys.modules[key], "__file__", "") for key in _loaded(package))
    return {Path(file).resolve() for file in files if file}


def _is_installed(package: str) -> bool:
    return any({"site-packages", "dist-packages"} & {*file.parts} for file in _origins(package))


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
