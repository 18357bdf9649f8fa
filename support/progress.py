"""How a long call shows its progress to a person who waits for it, and never to a script."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from .option_advice import in_a_command

Advance = Callable[[int], None]
"""Called with the amount of work that was done since the last call."""

LOG_SECONDS = 5.0
"""The wait before a log's first line. Each later wait is twice as long, up to a minute."""

_WITHIN_A_CALL = ContextVar("within a call that reports progress", default=False)


def unseen(amount: int) -> None:
    """The `Advance` of work whose progress is shown in another way, or not at all."""


@contextmanager
def showing_progress(
    total: int | None, unit: str = "games", *, instead: Advance | None = None
) -> Iterator[Advance]:
    """Yield the function that advances a display of work, of which there is `total` if known.

    A notebook or an interactive session gets a bar that goes when the work ends, and a script
    gets nothing. A command gets the bar on a terminal, and else a line now and then on standard
    error. The caller's own function, `instead`, replaces all that. Calls within show nothing.
    """
    display = nullcontext(instead) if instead else _display(total, unit)
    token = _WITHIN_A_CALL.set(True)
    try:
        with display as advance:
            yield advance
    finally:
        _WITHIN_A_CALL.reset(token)


def _display(total: int | None, unit: str) -> AbstractContextManager[Advance]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    live = hasattr(shell, "kernel") or bool(sys.stderr and sys.stderr.isatty())
    awaited = in_a_command() or (live and (shell is not None or hasattr(sys, "ps1")))
    if awaited and not _WITHIN_A_CALL.get():
        return _meter(total, unit, live=live)
    return nullcontext(unseen)


@contextmanager
def _meter(total: int | None, unit: str, *, live: bool) -> Iterator[Advance]:
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Meter(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # By default it starts a thread, and its lock a process.

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if live:
                super().display(msg, pos)
            elif msg is None:
                print(self, file=sys.stderr)
                self.mininterval: float = min(2 * self.mininterval, 60)

    Meter.set_lock(threading.RLock())
    text = "{n:,} of {total:,} {unit} in {elapsed}, {remaining} left"
    text = ("{bar:20} " if live else "") + text if total else "{n:,} {unit} in {elapsed}"
    waits = {} if live else {"delay": LOG_SECONDS, "mininterval": LOG_SECONDS}
    with Meter(total=total, unit=unit, bar_format=text, leave=False, miniters=1, **waits) as meter:

        def advance(amount: int) -> None:
            meter.total = meter.total and max(meter.total, meter.n + amount)
            meter.update(amount)

        yield advance
