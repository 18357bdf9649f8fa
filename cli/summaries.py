"""Printing a result: as a table with notes, or as JSON."""

from dataclasses import asdict
from typing import Any, ClassVar, Protocol

from rich import box
from rich.table import Table

from ..support.tabular import Summary, printable
from .output import console, print_json

# Text may fold over several lines. The other columns hold numbers, which stay whole.
_TEXT_COLUMNS = (
    *("Agent", "Among", "Habit", "Line-up", "Tied with", "Faults"),
    *("Settings", "Seeds", "Method", "Plays"),
)


class _Result(Protocol):
    """A dataclass with a table of its own."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def summary(self) -> Summary: ...


def show_result(result: _Result, *, json: bool) -> None:
    """Print a result's table, or with `json` its `to_json`, or else all its fields."""
    if json:
        print_json(result.to_json() if hasattr(result, "to_json") else asdict(result))
    else:
        show_summary(result.summary())


def show_summary(summary: Summary) -> None:
    """Print a table and its notes. Into a file or a pipe, no row is folded."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in summary.headings:
        if heading in _TEXT_COLUMNS:
            table.add_column(heading, overflow="fold")
        else:
            table.add_column(heading, justify="right", no_wrap=True)
    for row in summary.cells:
        table.add_row(*map(printable, row))

    screen = console()
    if not screen.is_terminal:
        screen.width = 1000
    screen.print(table)
    screen.print("", *map(printable, summary.notes), sep="\n", soft_wrap=True)
