"""The list of commands, and how their errors and warnings are shown.

Each command is the function `command` of its own module. It imports what it needs when it runs,
so that `sevens --help` loads neither torch nor Numba.
"""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from cyclopts import App, CycloptsError, Group, Parameter

from ..rules.errors import UserError

COMMANDS = {
    "Train": ("train", "sweep", "exploit", "import"),
    "Rank": ("match", "league", "compare", "contest", "study"),
    "Ship": ("export", "check-bot", "move"),
    "Look inside": ("play", "explain", "replay"),
}


def build_app() -> App:
    """The parser for every command."""
    app = App(
        name="sevens",
        help="Train, rank, export and question agents for the card game Sevens.",
        version=lambda: version("sevens"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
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
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            status = build_app()(list(arguments), exit_on_error=False, print_error=False)
    except (UserError, CycloptsError) as error:
        _say(str(error))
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
    sys.exit(run(sys.argv[1:]))


def _say(message: str) -> None:
    print("sevens:", *message.splitlines(), file=sys.stderr)
