"""Killing a command that was told to stop and cannot.

Python acts on a signal only between two of its own steps, so a bot inside one endless call, such
as `sum(range(10**15))`, keeps every handler from running. But the signal's number is still written
to a pipe. A small process, this file run as a script, waits at the other end.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

PATIENCE_SECONDS = 7


@contextmanager
def watchdog() -> Iterator[None]:
    """Have this process killed if it is still within the block some seconds after a stop signal."""
    with ExitStack() as stack:
        # Without a process to spare, or away from the main thread, the command does without.
        with suppress(OSError, ValueError):
            if sys.platform != "win32":
                _start(stack)
        yield


def _start(stack: ExitStack) -> None:
    from subprocess import DEVNULL, PIPE, Popen  # Not at the top, so that the script starts sooner.

    command = [sys.executable, "-I", "-S", __file__, str(os.getpid())]
    watcher = Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
    stack.enter_context(watcher)
    stack.callback(watcher.kill)
    assert watcher.stdin
    os.set_blocking(pipe := watcher.stdin.fileno(), False)
    stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(pipe, warn_on_full_buffer=False))


def _watch(parent: int) -> None:
    stops = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    while numbers := os.read(sys.stdin.fileno(), 64):
        if stops.intersection(numbers):
            deadline = time.monotonic() + PATIENCE_SECONDS
            while os.getppid() == parent:
                if time.monotonic() > deadline:
                    os.kill(parent, signal.SIGKILL)
                time.sleep(0.02)
            return


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
