"""Stop commands at random moments, and check that no stop hangs, lingers or changes the result.

python benchmarks/stops.py [--count 100] [--seed 0] [--only NAME...] [--trial N...]

Each trial starts a command, and sends it SIGKILL, SIGTERM, one Ctrl-C or two. Half of the stops
fall at any time in the command's life, start-up included, and half after it has begun to write.
Within ten seconds, the command and every process that it started must have ended. The same
command is then given again, or `--resume` where it asks for that, and must give the files of an
unbroken run. It needs POSIX signals. A failed trial's folder is kept.
"""

import argparse
import csv
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import psutil

LIMIT_SECONDS = 10
STOPS = ("SIGKILL", "SIGTERM", "Ctrl-C", "two Ctrl-Cs")
# Small networks and games, so that saving is a large share of the time and is often hit.
_TRAINING = (
    "--games 64 --width 8 --batch-size 512 --eval-games 200 "
    "--opponents self pool smarty --checkpoint-seconds 0.1"
)
# PPO spends most of a trial importing torch, so only one round of the cases in this many uses it.
PPO_ROUNDS = 7
_ALGORITHMS = {True: "--critic-width 8", False: "--network lookup --algorithm playouts"}
_MARK = "SEVENS_STOPS_TRIAL"


def trained(out: Path) -> object:
    """A run's policy and snapshots, and the columns of its log that do not depend on time."""
    files = {file.name: file.read_bytes() for file in out.glob("snapshots/*")}
    with (out / "progress.csv").open(newline="") as log:
        rows = [(row["step"], row["eval/smarty/win_rate"]) for row in csv.DictReader(log)]
    return files, (out / "policy.safetensors").read_bytes(), rows


def swept(out: Path) -> object:
    runs = sorted(out.glob("*-seed-*"))
    return (out / "sweep.json").read_text(), [trained(run) for run in runs]


def ranked(out: Path) -> object:
    results = json.loads((out / "results.json").read_text())
    return {key: value for key, value in results.items() if key not in ("new_games", "seconds")}


@dataclass(frozen=True)
class Command:
    words: str
    result: Callable[[Path], object]


COMMANDS = {
    "train": Command(f"train --steps 80000 {_TRAINING}", trained),
    "workers": Command(f"train --workers 2 --steps 120000 {_TRAINING}", trained),
    "sweep": Command(
        f"sweep width=4,8 --seeds 1 --jobs 2 --final-games 400 --steps 60000 {_TRAINING}", swept
    ),
    "league": Command("league random dummy smarty outermost blocker --games 1500000", ranked),
}


class Process:
    """A command in a process group of its own, as a shell starts it, with `--out out`."""

    def __init__(self, words: str, folder: Path) -> None:
        self.out, self._mark = folder / "out", uuid.uuid4().hex
        self._said = folder / f"said-{time.monotonic_ns()}.txt"
        with self._said.open("wb") as said:
            self.popen = subprocess.Popen(
                [sys.executable, "-m", "sevens", *words.split()],
                cwd=folder,
                env=os.environ | {_MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=said,
                process_group=0,
            )
        self.started = time.monotonic()

    @property
    def said(self) -> str:
        return self._said.read_text(errors="replace")

    def wait_until_it_writes(self) -> None:
        """Wait for a league's folder, or a run's first row."""
        while self.popen.poll() is None and not (
            any(self.out.rglob("progress.csv")) or (self.out / "games").exists()
        ):
            time.sleep(0.01)

    def family(self) -> list[psutil.Process]:
        """The live processes that have inherited this one's mark, wherever they have gone."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_MARK) == self._mark:
                    found.append(process)
        return found

    def stop(self, how: str, gap: float) -> None:
        """A terminal sends Ctrl-C to the whole group, and `kill` its signal to one process."""
        with suppress(ProcessLookupError):
            if how.startswith("SIG"):
                self.popen.send_signal(getattr(signal, how))
                return
            os.killpg(self.popen.pid, signal.SIGINT)
            if how == "two Ctrl-Cs":
                time.sleep(gap)
                os.killpg(self.popen.pid, signal.SIGINT)

    def outlives(self, deadline: float) -> list[str]:
        """Wait for the whole family. Those left at the deadline are killed, and returned."""
        while (self.popen.poll() is None or self.family()) and time.monotonic() < deadline:
            time.sleep(0.05)
        left = []
        for process in self.family():
            with suppress(psutil.Error):
                left.append(" ".join(process.cmdline()[1:5]))
                process.kill()
        self.popen.wait()
        return left


@dataclass
class Unbroken:
    result: object
    first_write: float
    seconds: float


def run_unbroken(command: Command, folder: Path) -> Unbroken:
    folder.mkdir()
    process = Process(f"{command.words} --out out", folder)
    process.wait_until_it_writes()
    first_write = time.monotonic() - process.started
    if process.popen.wait():
        sys.exit(f"The unbroken command failed:\n{process.said}")
    return Unbroken(command.result(process.out), first_write, time.monotonic() - process.started)


def trial(
    command: Command, unbroken: Unbroken, how: str, rng: random.Random, folder: Path
) -> tuple[str, list[str]]:
    """What was done, and what went wrong."""
    folder.mkdir()
    process = Process(f"{command.words} --out out", folder)
    if rng.random() < 0.5:
        pause = rng.uniform(0, unbroken.seconds)
    else:
        process.wait_until_it_writes()
        pause = rng.uniform(0, 0.8 * (unbroken.seconds - unbroken.first_write))
    with suppress(subprocess.TimeoutExpired):
        if process.popen.wait(pause):
            return "not stopped", [f"it failed by itself: {process.said.strip()[-200:]}"]
        # The machine has become quicker, and there was nothing left to stop. Aim earlier.
        pace = (time.monotonic() - process.started) / unbroken.seconds
        unbroken.first_write *= pace
        unbroken.seconds *= pace
        shutil.rmtree(folder)
        return trial(command, unbroken, how, rng, folder)
    stopped = time.monotonic()
    process.stop(how, gap=rng.choice([0.003, 0.03, 0.4]))
    problems = [f"still running: {each}" for each in process.outlives(stopped + LIMIT_SECONDS)]
    done = f"at {stopped - process.started:4.1f} s, ended in {time.monotonic() - stopped:3.1f} s"

    again = Process(f"{command.words} --out out", folder)
    if again.popen.wait() == 2 and "--resume" in again.said:
        again, done = Process("train --resume out", folder), f"{done}, resumed"
    if again.popen.wait():
        problems.append(f"going on failed: {again.said.strip()[-200:]}")
    elif command.result(again.out) != unbroken.result:
        problems.append("the result differs")
    if "Traceback" in process.said:
        done += ", with a traceback"
    return done, problems


def run_trials(numbers: Iterable[int], names: list[str], seed: int, folder: Path) -> int:
    """Each command meets each kind of stop in turn. Returns the number of failed trials."""
    cases, unbroken, failed = list(product(STOPS, names)), dict[str, Unbroken](), 0
    for number in numbers:
        how, name = cases[number % len(cases)]
        command, ppo = COMMANDS[name], number // len(cases) % PPO_ROUNDS == 0
        if name != "league":
            command = replace(command, words=f"{command.words} {_ALGORITHMS[ppo]}")
        if command.words not in unbroken:
            unbroken[command.words] = run_unbroken(command, folder / f"unbroken-{number}")
        rng, own = random.Random(f"{seed} {number}"), folder / f"trial-{number}"
        done, problems = trial(command, unbroken[command.words], how, rng, own)
        print(f"{number:3} {name:8} {how:12} {done}:", "; ".join(problems) or "ok", flush=True)
        failed += bool(problems)
        if not problems and "traceback" not in done:
            shutil.rmtree(own)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=100, help="how many stops")
    parser.add_argument("--seed", type=int, default=0, help="chooses the moments")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--trial", nargs="+", type=int, help="only the trials of these numbers")
    options = parser.parse_args()
    # A shell's background job ignores Ctrl-C, and so would the commands.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    numbers, folder = options.trial or range(options.count), Path(tempfile.mkdtemp("-stops"))
    failed = run_trials(numbers, options.only, options.seed, folder)
    print(f"{len(numbers) - failed} of {len(numbers)} stops passed.")
    if any(folder.glob("trial-*")):
        print(f"The folders of those that failed or printed a traceback are in {folder}.")
    else:
        shutil.rmtree(folder)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
