"""Naming an option in advice as its reader would type it: a flag, or a Python keyword."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IN_A_COMMAND = ContextVar("in a command", default=False)


@contextmanager
def as_flags() -> Iterator[None]:
    """Spell options as the `sevens` command takes them."""
    token = _IN_A_COMMAND.set(True)
    try:
        yield
    finally:
        _IN_A_COMMAND.reset(token)


def in_a_command() -> bool:
    """Whether the caller is the `sevens` command."""
    return _IN_A_COMMAND.get()


def spelled(*, command: str, python: str) -> str:
    """Whichever of two wordings suits the caller."""
    return command if in_a_command() else python


def option(name: str) -> str:
    """`--move-timeout` in a command, and `move_timeout=` in Python."""
    return spelled(command=f"--{name.replace('_', '-')}", python=f"{name}=")


def option_set_to(name: str, value: object) -> str:
    """`--opening any` in a command, and `opening='any'` in Python."""
    typed = "none" if value is None else shlex.quote(str(value))
    return option(name) + spelled(command=f" {typed}", python=repr(value))
