"""Stopping promptly, with the work saved and no process left behind."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

GRACE_SECONDS = 5.0
"""How long the update in hand may go on after a request to stop."""
# Signals closer together than this are one request: `make` and `timeout` pass each one on again.
_ECHO_SECONDS = 0.25
_POLL_SECONDS = 0.2


@contextmanager
def stop_requests(grace: float = GRACE_SECONDS) -> Iterator[Callable[[], bool]]:
    """Yield a function that tells whether Ctrl-C or SIGTERM has come, so that an update can end.

    A second request raises `KeyboardInterrupt` at once. So does the end of the grace, since the
    update may be stuck in a user's bot.
    """
    requested_at: float | None = None
    over = threading.Event()

    def request(*_: object) -> None:
        nonlocal requested_at
        if requested_at is None:
            requested_at = time.monotonic()
        elif time.monotonic() - requested_at > _ECHO_SECONDS:
            raise KeyboardInterrupt

    def insist() -> None:
        while not over.wait(0.5):
            if requested_at is not None and time.monotonic() - requested_at > grace:
                _interrupt_main_thread(signal.SIGINT)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _stop_signals():
                stack.callback(signal.signal, number, signal.signal(number, request))
            stack.callback(over.set)
            threading.Thread(target=insist, daemon=True).start()
        yield lambda: requested_at is not None


def _stop_signals() -> list[signal.Signals]:
    """Ctrl-C, SIGTERM, and those of a closed terminal and of Windows unless they are ignored."""
    others = [getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    heeded = [number for number in others if signal.getsignal(number) != signal.SIG_IGN]
    return [signal.SIGINT, signal.SIGTERM, *heeded]


def child_process(
    module: str,
    arguments: Sequence[object],
    *,
    stdin: int = subprocess.DEVNULL,
    stdout: int = subprocess.DEVNULL,
    stderr: IO[bytes] | None = None,
) -> "subprocess.Popen[bytes]":
    """Run a module, whose first argument is this process's id, for `end_with_parent`.

    It has a session of its own, so Ctrl-C misses it, and only we tell it to stop. Its libraries
    start no threads of their own, which would compete with the other processes.
    """
    command = [sys.executable, "-P", "-m", module, str(os.getpid()), *map(str, arguments)]
    return subprocess.Popen(
        command,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        env={"OMP_NUM_THREADS": "1"} | dict(os.environ),
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def ask_to_stop(child: "subprocess.Popen[bytes]") -> None:
    """Send a `child_process` the signal on which it saves and ends."""
    child.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM))


def end_with_parent(parent: int, grace: float) -> None:
    """Once the process `parent` has gone, send this one SIGTERM, and after `grace` seconds exit.

    Outside `stop_requests` there is nothing to save, and the signal ends the process at once.
    This polls, since a thread that read a pipe would deadlock NumPy's import on Windows.
    """
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_POLL_SECONDS)
        _interrupt_main_thread(signal.SIGTERM)
        time.sleep(grace)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _interrupt_main_thread(number: signal.Signals) -> None:
    main = threading.main_thread().ident
    if hasattr(signal, "pthread_kill") and main:
        signal.pthread_kill(main, number)  # Unlike `interrupt_main`, this ends a sleep or a read.
    else:
        _thread.interrupt_main(number)
