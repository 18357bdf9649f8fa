"""Running someone else's program, so that it can neither stall us nor flood us."""

import errno
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from .undertaker import UNDERTAKER, end_program

MAX_OUTPUT = 1 << 20
# A thread may put an event here. Once it is set, `run` ends its program and raises CancelledError.
CALLED_OFF: ContextVar[threading.Event] = ContextVar("called off")
_LOOK_SECONDS = 0.1


@dataclass(frozen=True)
class Finished:
    """How a program ended."""

    status: int
    output: bytes
    """What it printed on both streams, up to a little over `MAX_OUTPUT`."""
    stalled: bool
    seconds: float

    def complaint(self) -> str:
        """The printed line that best says what went wrong: the first error, else the last line."""
        lines = self.output.decode(errors="replace").strip().splitlines() or [""]
        errors = (line for line in lines if "error" in line.lower() or "Exception" in line)
        line = lines[-1] if lines[0].startswith("Traceback") else next(errors, lines[-1])
        return "".join(letter if letter.isprintable() else " " for letter in line[:200]).strip()


def run(
    command: Sequence[str],
    folder: Path,
    timeout: float,
    environment: Mapping[str, str] | None = None,
) -> Finished:
    """Run a command in `folder`. However it ends, the processes that it started end with it."""
    started = time.perf_counter()
    process = _start(command, folder, environment)
    UNDERTAKER.entrust(process.pid)
    output, stalled, ended = bytearray(), threading.Event(), threading.Event()
    called_off = CALLED_OFF.get(threading.Event())

    def read() -> None:
        assert process.stdout
        with process.stdout as pipe:
            while len(output) <= MAX_OUTPUT and (chunk := pipe.read(1 << 16)):
                output.extend(chunk)
            if len(output) > MAX_OUTPUT:
                _end(process)

    def watch() -> None:
        while (left := started + timeout - time.perf_counter()) > 0 and not called_off.is_set():
            if ended.wait(min(left, _LOOK_SECONDS)):
                return
        stalled.set()
        _end(process)

    reader = threading.Thread(target=read, daemon=True)
    try:
        reader.start()
        threading.Thread(target=watch, daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - started
    finally:
        ended.set()
        _end(process)
        process.wait()
        UNDERTAKER.release(process.pid)
    if called_off.is_set():
        raise CancelledError
    reader.join(0.5)  # A daemon that has left the session may hold the pipe open for ever.
    return Finished(process.returncode, bytes(output), stalled.is_set(), seconds)


def _start(
    command: Sequence[str], folder: Path, environment: Mapping[str, str] | None, tries: int = 50
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        # A program just copied is "busy" while another thread's child holds the open file.
        if error.errno != errno.ETXTBSY or not tries:
            raise
        time.sleep(0.01)
        return _start(command, folder, environment, tries - 1)


def _end(process: subprocess.Popen[bytes]) -> None:
    end_program(process.pid, running=process.returncode is None)
