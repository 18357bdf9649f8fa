"""A bot folder's commands: reading bot.toml, and finding the programs that it names.

version = 1                       # optional
build = "g++ -O2 -o bot bot.cpp"  # optional; a string or a list of words
run = "./bot"
files = "."                       # optional; where input.txt and move.txt lie
"""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from ...support.errors import UserError, check_version, suggestion
from ...support.files import read_bytes, read_toml

BOT_TOML_VERSION = 1
SHELL = ("sh", "-ec")

_KEYS = ("version", "build", "run", "files")
_NEEDS_A_SHELL = re.compile(r"[|&;<>$*`\n]|^\w+=")
_SCRIPTS = (".py", ".sh", ".js", ".rb", ".pl", ".jar", ".exe", ".dll")
_OURS = {"python": [sys.executable], "sevens": [sys.executable, "-m", "sevens"]}
# For each tool: what it is, and its Debian package.
_TOOLS = {
    "g++": ("a C++ compiler", "g++"),
    "gcc": ("a C compiler", "gcc"),
    "make": ("Make", "make"),
    "javac": ("a Java development kit", "default-jdk-headless"),
    "java": ("Java", "default-jdk-headless"),
    "mcs": ("Mono's C# compiler", "mono-mcs"),
    "xbuild": ("Mono's build tool", "mono-xbuild"),
    "mono": ("Mono", "mono-runtime"),
}


@dataclass(frozen=True)
class Commands:
    """How to build and start a bot. Both commands run in its folder."""

    run: tuple[str, ...] = ("./bot",)
    build: tuple[str, ...] = ()
    files: str = "."


def read_commands(folder: Path) -> Commands:
    """The commands in a folder's bot.toml, or those for its executable `bot` if it has none."""
    path = folder / "bot.toml"
    if not path.exists():
        return Commands()
    stored = read_toml(path)
    check_version(str(path), stored.get("version", BOT_TOML_VERSION), BOT_TOML_VERSION)
    for key in stored:
        if key not in _KEYS:
            cure = suggestion(key, _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise UserError(f"{path} has the unknown key '{key}'.{cure}")
    run, build = (_words(path, key, stored.get(key, [])) for key in ("run", "build"))
    if not run:
        raise UserError(f'{path} does not say how to start the bot. Add a line like run = "./bot".')
    files = stored.get("files", ".")
    if not isinstance(files, str) or Path(files).is_absolute() or ".." in Path(files).parts:
        raise UserError(f'{path}: files must be a folder inside the bot\'s own, such as "bin".')
    return Commands(run, build, files)


def located(command: tuple[str, ...], folder: Path, origin: Path) -> list[str]:
    """A command with the full path of its program, which must be able to start.

    `folder` is where it will run: a copy of `origin`, which is what messages name.
    """
    program, *arguments = command
    if program in _OURS:
        return [*_OURS[program], *arguments]
    if not os.path.dirname(program) and (installed := shutil.which(program)):  # noqa: PTH120
        return [os.path.abspath(installed), *arguments]  # noqa: PTH100
    if sys.platform == "win32" and (folder / f"{program}.exe").is_file():
        program += ".exe"
    path, shown = folder / program, origin / program
    if not path.is_file():
        if os.path.dirname(program):  # noqa: PTH120
            raise UserError(f"The program {shown} is missing. Build it, or name it in bot.toml.")
        raise _not_installed(program, origin)
    if not os.access(path, os.X_OK):
        raise UserError(f"{shown} is not executable. Run: chmod +x {shlex.quote(str(shown))}")
    if sys.platform != "win32":
        _check_first_line(read_bytes(path, 256), shown)
    return [str(path), *arguments]


def check_script(command: tuple[str, ...], folder: Path, origin: Path) -> None:
    """Refuse a command such as `python bot.py` whose script is missing."""
    script = next((word for word in command[1:] if not word.startswith("-")), "")
    if script.endswith(_SCRIPTS) and " " not in script and not (folder / script).exists():
        raise UserError(f"bot.toml runs {script}, which is not inside {origin}. Put it there.")


def _words(path: Path, key: str, command: object) -> tuple[str, ...]:
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return tuple(command)
    if not isinstance(command, str):
        raise UserError(f"{path}: {key} must be a command in quotes, or a list of its words.")
    if _NEEDS_A_SHELL.search(command.strip()):
        return (*SHELL, command)
    try:
        return tuple(shlex.split(command))
    except ValueError as error:
        raise UserError(f"{path}: cannot read the {key} command: {error}.") from error


def _check_first_line(head: bytes, shown: Path) -> None:
    """Refuse a file that the system would not start."""
    line = head.split(b"\n")[0].decode(errors="replace")
    if line.startswith("MZ"):
        raise UserError(f"{shown} is a Windows program. Start it with mono or wine, in bot.toml.")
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
    cure = "Install it, or correct the name."
    if program in _TOOLS:
        what, package = _TOOLS[program]
        cure = f"Install {what}; on Debian or Ubuntu: apt install {package}"
    return UserError(f"{needer} needs {program}, which is not on the PATH. {cure}")
