"""Finding the program that a bot's command names, or saying why it could not start."""

import os
import shutil
import sys
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from ...support.errors import UserError
from ...support.reading import read_bytes
from ...support.shell import command_line

_SCRIPTS = (".py", ".sh", ".js", ".rb", ".pl", ".jar", ".exe", ".dll")
_OURS = {"python": [sys.executable], "sevens": [sys.executable, "-m", "sevens"]}
# What to install for each tool, on Debian and on Windows.
_TOOLS = {
    "sh": ("dash", "Git for Windows"),
    "g++": ("g++", "MinGW-w64"),
    "gcc": ("gcc", "MinGW-w64"),
    "make": ("make", "MSYS2"),
    "javac": ("default-jdk-headless", "OpenJDK"),
    "java": ("default-jdk-headless", "OpenJDK"),
    "mcs": ("mono-mcs", ".NET Framework 4"),
    "xbuild": ("mono-xbuild", "Mono"),
    "mono": ("mono-runtime", "Mono"),
}


def located(command: Sequence[str], folder: Path, origin: Path) -> list[str]:
    """A command with the full path of its program, which must be able to start.

    `folder` is where it will run: a copy of `origin`, which is what messages name.
    """
    if sys.platform == "win32":
        command = _without_mono(command)
    program, *arguments = (_with_slashes(word, folder) for word in command)
    if program in _OURS:
        return [*_OURS[program], *arguments]
    bare = not {"/", "\\"} & set(program)
    if bare and (installed := shutil.which(program)):
        return [os.path.abspath(installed), *arguments]  # noqa: PTH100
    if (
        sys.platform == "win32"
        and (folder / (exe := f"{program}.exe".replace("\\", "/"))).is_file()
    ):
        program = exe
    path, shown = folder / program, origin / program
    if not path.is_file():
        if bare:
            raise _not_installed(program, origin)
        raise UserError(f"The program {shown} is missing. Build it, or name it in bot.toml.")
    if sys.platform != "win32":
        _check_startable(path, shown)
    return [str(path), *arguments]


def check_script(command: Sequence[str], folder: Path, origin: Path) -> None:
    """Refuse a command such as `python bot.py` whose script is missing."""
    script = next((word for word in command[1:] if not word.startswith("-")), "")
    found = os.path.exists(folder / _with_slashes(script, folder))  # noqa: PTH110
    if script.endswith(_SCRIPTS) and " " not in script and not found:
        raise UserError(f"bot.toml runs {script}, which is not inside {origin}. Put it there.")


def _with_slashes(word: str, folder: Path) -> str:
    """The word with forward slashes if it is a path inside the folder, and else as it is."""
    path = word.replace("\\", "/")
    relative = not path.startswith("/")
    return path if relative and os.path.exists(folder / path) else word  # noqa: PTH110


def _without_mono(command: Sequence[str]) -> Sequence[str]:
    """Windows runs .NET programs by itself, and comes with a compiler for C# 5."""
    program, *arguments = command
    if program not in ("mono", "mcs") or shutil.which(program):
        return command
    if program == "mono":
        return list(dropwhile(lambda word: word.startswith("-"), arguments)) or command
    windows = Path(os.environ.get("WINDIR", "C:/Windows"))
    supplied = max(windows.glob("Microsoft.NET/Framework*/v4*/csc.exe"), default=None)
    compiler = shutil.which("csc") or supplied
    return [str(compiler), *arguments] if compiler else command


def _check_startable(path: Path, shown: Path) -> None:
    """Refuse a file that a POSIX system would not start."""
    head = read_bytes(path, 256)
    line = head.split(b"\n")[0].decode(errors="replace")
    if line.startswith("MZ"):
        raise UserError(f"{shown} is a Windows program. Start it with mono or wine, in bot.toml.")
    if not os.access(path, os.X_OK):
        raise UserError(f"{shown} is not executable. Run: {command_line('chmod', '+x', shown)}")
    if not line.startswith("#!"):
        if b"\0" not in head:
            raise UserError(f"{shown} cannot be started. Begin it with a line like #!/bin/sh.")
    elif line.endswith("\r"):
        raise UserError(f"{shown} cannot be started with Windows line ends. Save it with LF ones.")
    else:
        words = line[2:].split()
        for program in words[: 2 if len(words) == 2 and words[0].endswith("/env") else 1]:
            if not shutil.which(program):
                raise _not_installed(program, shown)


def _not_installed(program: str, needer: Path) -> UserError:
    if not (tool := _TOOLS.get(program)):
        cure = "Install it, or correct the name."
    elif sys.platform == "win32":
        cure = f"Install {tool[1]}, and add it to the PATH."
    else:
        cure = f"On Debian or Ubuntu: apt install {tool[0]}"
    return UserError(f"{needer} needs {program}, which is not on the PATH. {cure}")
