"""The live display of a training run."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..train.status import Status, Watcher
from .output import console


@contextmanager
def training_display() -> Iterator[Watcher]:
    """On standard error: a line for each evaluation and, on a terminal, a bar below them."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
    from rich.progress import TimeRemainingColumn as TimeLeft

    screen = console(stderr=True)
    columns = BarColumn(20), TaskProgressColumn(), TimeLeft(), TextColumn("{task.description}")
    shown: int | None = None
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task("loading and compiling", total=None)

        def show(status: Status) -> None:
            nonlocal shown
            pace = f"{status.steps:,} steps, {status.steps / (status.seconds or 1):,.0f} a second"
            bar.update(task, total=1, completed=status.spent, description=pace)
            if status.evaluated_at != shown and (found := _evaluation(status)):
                shown = status.evaluated_at
                line = f"{status.seconds:5.0f} s {status.steps:>12,} steps  {found}"
                screen.print(line, soft_wrap=True)

        yield show


def _evaluation(status: Status) -> str:
    found = [
        f"wins {result.win_rate:5.1%} ({result.low:.1%} to {result.high:.1%}) among {name}"
        + (f", mean place {result.mean_place:.2f}" if result.mean_place else "")
        for name, result in status.win_rates.items()
    ]
    if status.nash_conv is not None:
        found.append(f"NashConv {status.nash_conv:.4f}")
    return f"{'sampling' if status.sample else 'greedy'}: {'; '.join(found)}" if found else ""
