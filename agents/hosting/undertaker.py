"""Ending outside programs and removing their folders, even after we have been killed.

A program runs in a session of its own, so no signal to us reaches it. We therefore tell a small
process, this file run as a script, what is left to clear up. It does so when its input closes,
which happens however we end. To start quickly, this file imports nothing of sevens.
"""

import atexit
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil


def end_program(pid: int, *, running: bool = True) -> None:
    """End a process, its descendants, and the orphans that remain in its session."""
    doomed = []
    if running:  # Otherwise its pid may by now belong to another process.
        with suppress(psutil.Error):
            doomed = [psutil.Process(pid)]
            doomed += doomed[0].children(recursive=True)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # At one stroke, so that none can fork away.
        for other in psutil.pids():
            with suppress(OSError, psutil.Error):
                doomed += [psutil.Process(other)] if os.getsid(other) == pid else []
    for each in doomed:
        with suppress(psutil.Error):
            each.kill()


class _Undertaker:
    """Our end of the pipe. The process starts with the first thing that is entrusted to it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()
        atexit.register(self._finish)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._let_go)

    def entrust(self, item: int | str) -> None:
        """Have a process id ended, or a folder removed, unless it is released before we end."""
        with self._starting, suppress(OSError):
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", __file__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._send(item, wanted=True)

    def release(self, item: int | str) -> None:
        """Take back what we have cleared up ourselves."""
        self._send(item, wanted=False)

    def _send(self, item: int | str, *, wanted: bool) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError, ValueError):  # It is gone, and bots can play without it.
                self._process.stdin.write(json.dumps([item, wanted]).encode() + b"\n")

    def _finish(self) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(timeout=2)

    def _let_go(self) -> None:
        """A forked child must not keep its parent's pipe open."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
            self._process.poll()  # This marks it as no child of ours.
        self._process, self._starting = None, threading.Lock()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to the whole console.
    entrusted: set[int | str] = set()
    for item, wanted in map(json.loads, sys.stdin):
        (entrusted.add if wanted else entrusted.discard)(item)
    for pid in (item for item in entrusted if isinstance(item, int)):
        end_program(pid)
    for folder in (item for item in entrusted if isinstance(item, str)):
        shutil.rmtree(folder, ignore_errors=True)


UNDERTAKER = _Undertaker()

if __name__ == "__main__":
    _serve()
