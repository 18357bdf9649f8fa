"""The list of commands, and how their errors and warnings are shown.

Each command is the function `command` of its own module. It imports what it needs when it runs,
so that `sevens --help` loads neither torch nor Numba.
"""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from cyclopts import App, CycloptsError, Group, Parameter, UnknownOptionError, UnusedCliTokensError

from ..support.compile_notice import want_notice
from ..support.errors import UserError
from ..support.option_advice import as_flags
from ..support.shell import command_line
from .output import json_only

_HELP = """Train, rank, export and question agents for the card game Sevens.

An agent is a heuristic (random, dummy, smarty, outermost, blocker, miser); a shipped policy
(champion, champion-history, champion-reader, champion-shichinarabe, swift); search or sleuth;
a policy file, a run folder, a solution or a mixture's file; my_bot.py:name; or a bot's folder.
"""
COMMANDS = {
    "Train": ("train", "distil", "sweep", "bench", "plot", "exploit", "solve", "import"),
    "Rank": ("match", "league", "compare", "contest", "study"),
    "Ship": ("export", "check-bot", "move"),
    "Look inside": ("play", "explain", "replay", "analyse"),
}


def build_app() -> App:
    """The parser for every command."""
    app = App(
        name="sevens",
        help=_HELP,
        version=lambda: version("sevens"),
        default_parameter=Parameter(negative=()),
    )
    for place, (title, names) in enumerate(COMMANDS.items()):
        group = Group(title, sort_key=place)
        for order, name in enumerate(names):
            module = "import_zip" if name == "import" else name.replace("-", "_")
            command = import_module(f".{module}", __package__).command
            app.command(command, name=name, group=group, sort_key=order)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. A command may return one itself."""
    try:
        with warnings.catch_warnings(), as_flags():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            status = _call(arguments)
    except UnusedCliTokensError as error:
        extra = command_line(*error.unused_tokens or ())
        _say(f"Nothing takes {extra}. Put quotes round a value with spaces, or see --help.")
        return 2
    except (UserError, CycloptsError) as error:
        own = isinstance(error, UnknownOptionError) and "--algorithm" in arguments
        _say(str(error) + " Give your algorithm's own settings as --set NAME=VALUE." * own)
        return 2
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        _say(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return 2
    except KeyboardInterrupt:
        _say("interrupted.")
        return 130
    return int(status or 0)


def main() -> None:
    """The entry point of the `sevens` command."""
    # Commands spread their own work over the cores; torch's threads would only compete with them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Being told to end cleans up as Ctrl-C does: it saves work, and ends outside programs.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A path or a name may not fit its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] == ["train"]:  # Its standard error is a log of progress anyway.
        want_notice()
    sys.exit(run(sys.argv[1:]))


def _call(arguments: Sequence[str]) -> int | None:
    command, bound, _ = build_app().parse_args(arguments, exit_on_error=False, print_error=False)
    for name, value in bound.arguments.items():
        if isinstance(value, Path):  # The shell leaves the ~ in --out=~/here.
            bound.arguments[name] = Path(os.path.expanduser(value))  # noqa: PTH111 - never raises.
    with json_only() if bound.arguments.get("json") else nullcontext():
        status: int | None = command(*bound.args, **bound.kwargs)
    return status


def _say(message: str) -> None:
    print("sevens:", *message.splitlines(), file=sys.stderr)
