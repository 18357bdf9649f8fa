"""Training several runs side by side, each in a process of its own."""

import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import IO

from ...support.errors import UserError
from ...support.option_advice import as_flags
from ...support.outputs import locked
from ...support.threads import cores
from ..launch import resume
from ..parallel.stopping import (
    GRACE_SECONDS,
    ask_to_stop,
    child_process,
    end_with_parent,
    stop_requests,
)
from ..runs.folder import RunFolder

# How long a run has to save and end, once it is told to stop.
_SECONDS_TO_END = GRACE_SECONDS + 2
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class _Job:
    folder: RunFolder
    process: "subprocess.Popen[bytes]"
    errors: IO[bytes]

    def outcome(self) -> str:
        """How the process has ended."""
        if not self.process.returncode:
            return "is trained"
        self.errors.seek(0)
        last_words = self.errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"stopped: {'it was killed' if self.process.returncode < 0 else last_words}"


def finish_runs(
    folders: Sequence[RunFolder], jobs: int | None, progress: Callable[[str], None]
) -> None:
    """Resume each run, `jobs` at a time. One that fails is reported, and the others go on."""
    if jobs == 1:  # This process has loaded all that they need, which saves seconds a run.
        for done, folder in enumerate(folders, start=1):
            progress(f"{done} of {len(folders)}: {folder.path} {_finish_here(folder)}")
        return
    waiting, running, done = deque(folders), list[_Job](), 0
    with stop_requests(_SECONDS_TO_END) as stop_requested:
        try:
            while (waiting or running) and not stop_requested():
                while waiting and len(running) < (jobs or cores()):
                    running.append(_start(waiting.popleft()))
                time.sleep(_POLL_SECONDS)
                for job in [job for job in running if job.process.poll() is not None]:
                    running.remove(job)
                    done += 1
                    with job.errors:
                        progress(f"{done} of {len(folders)}: {job.folder.path} {job.outcome()}")
        finally:
            _stop(running)
        if stop_requested():
            raise KeyboardInterrupt


def wait_until_free(folder: RunFolder) -> None:
    """Wait for a run that is still saving because its sweep was killed."""
    deadline = time.monotonic() + _SECONDS_TO_END + 1
    while True:
        try:
            with locked(folder.path, "training"):
                return
        except UserError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_POLL_SECONDS)


def _finish_here(folder: RunFolder) -> str:
    try:
        resume(folder.path)
    except UserError as error:
        return f"stopped: {error}"
    return "is trained"


def _start(folder: RunFolder) -> _Job:
    errors = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the job.
    return _Job(folder, child_process(__name__, [folder.path], stderr=errors), errors)


def _stop(jobs: list[_Job]) -> None:
    """Ask each run once to save and end. Those that outlast their time, or our patience, die."""
    with ExitStack() as stack:
        for job in jobs:
            stack.enter_context(job.errors)
            stack.callback(job.process.wait)
            stack.callback(job.process.kill)
            ask_to_stop(job.process)
        deadline = time.monotonic() + _SECONDS_TO_END
        with suppress(subprocess.TimeoutExpired):
            for job in jobs:
                job.process.wait(max(deadline - time.monotonic(), 0))


def _work(parent: str, run: str) -> None:
    end_with_parent(int(parent), grace=_SECONDS_TO_END)
    try:
        with as_flags():
            resume(run)
    except UserError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("it was interrupted")


if __name__ == "__main__":
    _work(*sys.argv[1:])
