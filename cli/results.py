"""What the ranking commands share: flags, a progress bar, and the look of their tables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
Json = Annotated[bool, Parameter(help="Print the result as one JSON object.")]


def load_all(names: Sequence[str], move_timeout: float) -> list["Agent"]:
    """The named agents. A repeated name is loaded once."""
    from ..agents import load

    if not 0 < move_timeout < float("inf"):
        raise UserError(f"--move-timeout must be a number of seconds above 0, not {move_timeout}.")
    loaded = {name: load(name, move_timeout=move_timeout) for name in dict.fromkeys(names)}
    return [loaded[name] for name in names]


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


def table(*headers: str, left: Sequence[str] = ("Agent", "Faults")) -> Table:
    """A table whose columns hold numbers, but for those named in `left`."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        if header in left:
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
