"""The live display of a training run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .output import console

if TYPE_CHECKING:
    from ..train.recorder import Status


@contextmanager
def training_display() -> Iterator[Callable[[Status], None]]:
    """On standard error: a line for each measurement and, on a terminal, a bar below them."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
    from rich.progress import TimeRemainingColumn as TimeLeft

    screen = console(stderr=True)
    columns = BarColumn(20), TaskProgressColumn(), TimeLeft(), TextColumn("{task.description}")
    shown: object = {}
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task("loading and compiling", total=None)

        def show(status: Status) -> None:
            nonlocal shown
            pace = f"{status.steps:,} steps, {status.steps / (status.seconds or 1):,.0f} a second"
            bar.update(task, total=1, completed=status.spent, description=pace)
            if status.win_rates != shown:
                shown = status.win_rates
                rates = "; ".join(
                    f"{result.win_rate:5.1%} ({result.low:.1%} to {result.high:.1%}) among {name}"
                    for name, result in status.win_rates.items()
                )
                line = f"{status.seconds:5.0f} s {status.steps:>12,} steps  wins {rates}"
                screen.print(line, soft_wrap=True)

        yield show
