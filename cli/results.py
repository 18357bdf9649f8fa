"""What the commands that play games share: flags, a progress bar, and the look of their tables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from rich import box
from rich.table import Table

from ..rules.errors import UserError
from .output import console

if TYPE_CHECKING:
    from ..agents import Agent

Seed = Annotated[int, Parameter(help="Chooses the deals. The same seed gives the same result.")]
Threads = Annotated[int | None, Parameter(help="Tables played at once; by default, one a core.")]
Opening = Annotated[str, Parameter(help="The seven that must be laid first, or `any`.")]
MoveTimeout = Annotated[float, Parameter(help="Seconds that an outside program has for a move.")]
Record = Annotated[Path | None, Parameter(help="A new file for the games, for `sevens replay`.")]
Json = Annotated[bool, Parameter(help="Print the result as one JSON object.")]

_TEXT_COLUMNS = ("Agent", "Among", "Line-up", "Tied with", "Faults", "Settings", "Seeds")


def load_all(names: Sequence[str], move_timeout: float) -> list["Agent"]:
    """The agents that names and globs stand for. A repeated name is loaded once."""
    from ..agents import load
    from ..league.entrants import expand

    if not 0 < move_timeout < float("inf"):
        raise UserError(f"--move-timeout must be a number of seconds above 0, not {move_timeout}.")
    found = [path for name in names for path in expand(name)]
    loaded = {name: load(name, move_timeout=move_timeout) for name in dict.fromkeys(found)}
    return [loaded[name] for name in found]


@contextmanager
def progress_bar(games: int | None) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal. Yields the function that advances it."""
    from rich import progress

    screen = console(stderr=True)
    columns = (
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,} games"),
        progress.TimeRemainingColumn() if games else progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=screen, transient=True, disable=not screen.is_terminal
    ) as bar:
        task = bar.add_task("", total=games)
        yield lambda played: bar.advance(task, played)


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


def fault_list(kinds: dict[str, int]) -> str:
    """Faults by kind, as in "3 crash, 1 stall"."""
    return ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) or "none"


def show(made: Table, *notes: str) -> None:
    """Print a table and the lines under it. Into a file or a pipe, no row is folded."""
    screen = console()
    if not screen.is_terminal:
        screen.width = 1000
    screen.print(made)
    screen.print("", *notes, sep="\n", soft_wrap=True)
