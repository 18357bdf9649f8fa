"""The look of tables of results."""

from rich import box
from rich.table import Table

from .output import console

_TEXT_COLUMNS = ("Agent", "Among", "Habit", "Line-up", "Tied with", "Faults", "Settings", "Seeds")


def table(*headers: str) -> Table:
    """A table whose numbers stay whole, while its text may fold."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        if header in _TEXT_COLUMNS:
            made.add_column(header, overflow="fold")
        else:
            made.add_column(header, justify="right", no_wrap=True)
    return made


def percent_range(low: float, high: float) -> str:
    """An interval of rates, as in "24.81 to 25.19%"."""
    return f"{100 * low:.2f} to {high:.2%}"


def show(made: Table, *notes: str) -> None:
    """Print a table and the lines under it. Into a file or a pipe, no row is folded."""
    screen = console()
    if not screen.is_terminal:
        screen.width = 1000
    screen.print(made)
    screen.print("", *notes, sep="\n", soft_wrap=True)
