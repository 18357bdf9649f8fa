"""Where commands print: results on standard output, progress on standard error."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console

from ..rules.variants import Rules
from ..support.shell import command_line

_JSON_STREAM: ContextVar[TextIO] = ContextVar("JSON stream")


def console(*, stderr: bool = False) -> Console:
    """A console that prints users' text as it is, never as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(result: Any) -> None:
    """Print the one object that `--json` promises."""
    print(json.dumps(result, allow_nan=False), file=_JSON_STREAM.get(sys.stdout))


@contextmanager
def json_only() -> Iterator[None]:
    """Send all but `print_json` to standard error, so that a bot's `print` spoils nothing."""
    with ExitStack() as stack:
        stream = sys.stdout
        if stream is sys.__stdout__:  # Child processes and C libraries write to the descriptor.
            stream = stack.enter_context(os.fdopen(os.dup(1), "w"))
            stack.callback(os.dup2, stream.fileno(), 1)
            os.dup2(2, 1)
        stack.callback(_JSON_STREAM.reset, _JSON_STREAM.set(stream))
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


@contextmanager
def advice_on_ctrl_c(out: Path, more: str = "") -> Iterator[None]:
    """For a command that goes on where it stopped when it is given the same folder."""
    try:
        yield
    except KeyboardInterrupt:
        again = f"To continue, give the same command with {command_line('--out', out)}"
        print(again + more, file=sys.stderr)
        raise


def suggest_match(agent: str, rules: Rules, rivals: Sequence[str] = ("smarty",) * 3) -> None:
    """Print the command that tries a new policy, under the rules that it was trained under."""
    preset, *options = str(rules).split(", ")  # As in "shichinarabe, passes 2".
    flags = [] if preset == "contest" else ["--rules", preset]
    flags += [word for option in options for word in f"--{option}".split()]
    print("Next:", command_line("sevens", "match", agent, *rivals, *flags, "--games", "100000"))
