"""Commands that a user can copy from a message into their own shell."""

import os
import re
import shlex
import sys

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-][\w@+=:./\\-]*")


def command_line(*words: str | os.PathLike[str]) -> str:
    """Words as one line, each quoted if the user's shell would otherwise change or split it."""
    texts = [os.fspath(word) for word in words]
    if sys.platform != "win32" or "MSYSTEM" in os.environ:  # Git Bash and MSYS2 set this.
        return shlex.join(texts)
    quote = _for_cmd if "PROMPT" in os.environ else _for_powershell  # Only cmd.exe sets this.
    return " ".join(text if _PLAIN_ON_WINDOWS.fullmatch(text) else quote(text) for text in texts)


def _for_cmd(word: str) -> str:
    """Quotes do not stop %NAME% from being expanded, so each % stands outside them, escaped."""
    # Backslashes are doubled before a quote, which they would otherwise escape.
    parts = (re.sub(r'(\\+)(?="|$)', r"\1\1", part) for part in word.split("%"))
    return "^%".join('"' + part.replace('"', '""') + '"' for part in parts)


def _for_powershell(word: str) -> str:
    """PowerShell takes curly single quotes for straight ones, and escapes each by doubling."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
