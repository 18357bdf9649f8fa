"""A bot folder's commands, as its bot.toml gives them.

version = 1                       # optional
build = "g++ -O2 -o bot bot.cpp"  # optional; a string or a list of words
run = "./bot"
files = "."                       # optional; where input.txt and move.txt lie
"""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from ...support.errors import UserError, check_version, suggestion
from ...support.reading import read_toml

BOT_TOML_VERSION = 1
SHELL = ("sh", "-ec")

_KEYS = ("version", "build", "run", "files")
_EXECUTABLES = ("bot", "bot.exe")
_NEEDS_A_SHELL = re.compile(r"[|&;<>$*`\n]|^\w+=")
# In TOML's double quotes, the \b of "bin\bot.exe" is a backspace, and \f and \r are no better.
_SWALLOWED_BACKSLASH = re.compile(r"[\b\f]|\r(?!\n)")
_KEEP_BACKSLASHES = r"Put a path with backslashes in single quotes, as in run = 'bin\bot.exe'."
# Quoted text, or else a backslash with the letter after it.
_QUOTED_OR_ESCAPED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\(.)""")


@dataclass(frozen=True)
class Commands:
    """How to build and start a bot. Both commands run in its folder."""

    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    files: str = "."


def holds_a_bot(folder: Path) -> bool:
    """Whether a folder has a bot.toml, or a program that needs none: `bot` or `bot.exe`."""
    return any((folder / name).exists() for name in ("bot.toml", *_EXECUTABLES))


def read_commands(folder: Path) -> Commands:
    """The commands in a folder's bot.toml, or those for its executable if it has none."""
    path = folder / "bot.toml"
    if not path.exists():
        program = next((name for name in _EXECUTABLES if (folder / name).is_file()), "bot")
        return Commands(run=(f"./{program}",))
    try:
        stored = read_toml(path)
    except UserError as error:
        if "Unescaped '\\'" in str(error):
            raise UserError(f"{error} {_KEEP_BACKSLASHES}") from error
        raise
    check_version(str(path), stored.get("version", BOT_TOML_VERSION), BOT_TOML_VERSION)
    for key in stored:
        if key not in _KEYS:
            cure = suggestion(key, _KEYS) or f" The keys are {', '.join(_KEYS)}."
            raise UserError(f"{path} has the unknown key '{key}'.{cure}")
    run, build = (_words(path, key, stored.get(key, [])) for key in ("run", "build"))
    if not run:
        raise UserError(f'{path} does not say how to start the bot. Add a line like run = "./bot".')
    files = stored.get("files", ".")
    # Read as Windows would, a path may have either kind of slash.
    inside = PureWindowsPath(files) if isinstance(files, str) else None
    if inside is None or inside.anchor or ".." in inside.parts:
        raise UserError(f'{path}: files must be a folder inside the bot\'s own, such as "bin".')
    return Commands(run=run, build=build, files=inside.as_posix())


def _words(path: Path, key: str, command: object) -> tuple[str, ...]:
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return tuple(command)
    if not isinstance(command, str):
        raise UserError(f"{path}: {key} must be a command in quotes, or a list of its words.")
    if _NEEDS_A_SHELL.search(command.strip()):
        return (*SHELL, command)
    if _SWALLOWED_BACKSLASH.search(command):
        raise UserError(f"{path}: {key} holds a control character. {_KEEP_BACKSLASHES}")
    try:
        return tuple(_split(command))
    except ValueError as error:
        raise UserError(f"{path}: cannot read the {key} command: {error}.") from error


def _split(command: str) -> list[str]:
    """A shell's words, except that the backslashes of a Windows path escape nothing."""
    if sys.platform == "win32":
        words = shlex.shlex(command, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""
        return list(words)

    def keep_separator(found: re.Match[str]) -> str:
        return "\\" + found[0] if re.fullmatch(r"[\w.]", found[1] or "") else found[0]

    return shlex.split(_QUOTED_OR_ESCAPED.sub(keep_separator, command))
