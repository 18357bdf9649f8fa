"""How a long call shows its progress to a person who waits for it, and never to a script."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module

Advance = Callable[[int], None]
"""Called with the amount of work that was done since the last call."""

NOTEBOOK_SECONDS = 0.5
"""The wait before a notebook shows a bar, and between its updates."""
LOG_SECONDS = 5.0
"""The wait before a log's first line. Each later wait is twice as long, up to a minute."""

_WITHIN_A_CALL = ContextVar("within a call that reports progress", default=False)


@contextmanager
def showing_progress(
    total: int | None, unit: str = "games", *, instead: Advance | None = None, command: bool = False
) -> Iterator[Advance]:
    """Yield the function that advances a display of work, of which there is `total` if known.

    A notebook or an interactive session gets a bar that goes when the work ends, and a script
    gets nothing. A `command` gets the bar on a terminal, and else a line now and then on standard
    error. The caller's own function, `instead`, replaces all that. Calls within show nothing.
    """
    display = nullcontext(instead) if instead else _display(_Meter(total, unit), command)
    token = _WITHIN_A_CALL.set(True)
    try:
        with display as advance:
            yield advance
    finally:
        _WITHIN_A_CALL.reset(token)


@dataclass
class _Meter:
    total: int | None
    unit: str
    done: int = 0
    started: float = field(default_factory=time.monotonic)
    first: tuple[float, int] | None = None
    """The time and amount of the first advance. The pace counts from there, after any compiling."""

    def __str__(self) -> str:
        now = time.monotonic()
        spent = _clock(now - self.started)
        if not self.total or self.done > self.total:
            return f"{self.done:,} {self.unit} in {spent}"
        text = f"{self.done:,} of {self.total:,} {self.unit} in {spent}"
        if self.first and self.done > self.first[1] and now > self.first[0] + 1:
            left = (self.total - self.done) * (now - self.first[0]) / (self.done - self.first[1])
            text += f", {_clock(left)} left"
        return text

    def advance(self, amount: int) -> None:
        self.first = self.first or (time.monotonic(), amount)
        self.done += amount

    def calling(self, show: Callable[[], None], wait: float, longest_wait: float) -> Advance:
        """An `Advance` that also calls `show`: after `wait` seconds, and then ever less often."""
        due = self.started + wait

        def advance(amount: int) -> None:
            nonlocal due, wait
            self.advance(amount)
            if time.monotonic() >= due:
                wait = min(2 * wait, longest_wait)
                due = time.monotonic() + wait
                show()

        return advance


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _display(meter: _Meter, command: bool) -> AbstractContextManager[Advance]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    awaited = command or shell is not None or hasattr(sys, "ps1")
    if _WITHIN_A_CALL.get() or not awaited:
        return nullcontext(meter.advance)
    if hasattr(shell, "kernel"):
        return _notebook_bar(meter)
    if sys.stderr and sys.stderr.isatty():
        return _terminal_bar(meter)
    if command:
        return nullcontext(meter.calling(lambda: print(meter, file=sys.stderr), LOG_SECONDS, 60))
    return nullcontext(meter.advance)


@contextmanager
def _terminal_bar(meter: _Meter) -> Iterator[Advance]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def draw() -> Table:
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(meter.total or None, meter.done, width=30), str(meter))
        return line

    screen = Console(stderr=True, markup=False, highlight=False, emoji=False)
    # What is printed meanwhile goes above the bar, unless it is bound for a file or a pipe.
    above = sys.stdout.isatty()
    with Live(console=screen, get_renderable=draw, transient=True, redirect_stdout=above):
        yield meter.advance


@contextmanager
def _notebook_bar(meter: _Meter) -> Iterator[Advance]:
    output = import_module("IPython.display").DisplayHandle()
    shown = False

    def show() -> None:
        nonlocal shown
        amounts = f' value="{meter.done}" max="{meter.total}"' if meter.total else ""
        bar = f"<progress{amounts}></progress> {html.escape(str(meter))}"
        send = output.update if shown else output.display
        send({"text/html": bar, "text/plain": str(meter)}, raw=True)
        shown = True

    try:
        yield meter.calling(show, NOTEBOOK_SECONDS, NOTEBOOK_SECONDS)
    finally:
        if shown:
            output.update({"text/html": "", "text/plain": ""}, raw=True)
