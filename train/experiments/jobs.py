"""Training several runs side by side, each in a process of its own."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from subprocess import DEVNULL, PIPE

from ...league.tables import cores
from ..run_folder import RunFolder


def finish_runs(
    folders: Sequence[RunFolder], jobs: int | None, progress: Callable[[str], None]
) -> None:
    """Resume each run, `jobs` at a time. One that fails is reported, and the others go on."""
    started: list[subprocess.Popen[str]] = []

    def finish(folder: RunFolder) -> str:
        command = [sys.executable, "-P", "-m", "sevens", "train", f"--resume={folder.path}"]
        run = subprocess.Popen(command, stdout=DEVNULL, stderr=PIPE, text=True)
        started.append(run)
        last_words = run.communicate()[1].strip().rpartition("\n")[2].removeprefix("sevens: ")
        cause = "it was killed" if run.returncode < 0 else last_words
        return f"stopped: {cause}" if run.returncode else "is trained"

    with ThreadPoolExecutor(jobs or cores()) as pool:
        try:
            for index, outcome in enumerate(pool.map(finish, folders)):
                progress(f"{index + 1} of {len(folders)}: {folders[index].path} {outcome}")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for run in started:
                run.terminate()
