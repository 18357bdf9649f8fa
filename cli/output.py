"""Where commands print: results on standard output, progress on standard error."""

import json
from typing import Any

from rich.console import Console


def console(*, stderr: bool = False) -> Console:
    """A console that prints users' text as it is, never as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(result: Any) -> None:
    """Print the one object that `--json` promises."""
    print(json.dumps(result, allow_nan=False))
