"""Runs that are stopped, that fail, or whose files others have touched, lose no work."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from specimens import REPOSITORY

from sevens.agents import load
from sevens.rules import UserError
from sevens.train import resume, train
from sevens.train.runs.folder import RunFolder

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def steps_logged(run):
    return [row["step"] for row in RunFolder(run).read_log()]


@contextmanager
def started(words, folder):
    """A command in a process group of its own, as a shell starts it."""
    process = psutil.Popen(
        [sys.executable, "-m", "sevens", *words.split()],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    )
    try:
        yield process
    finally:
        with suppress(psutil.Error):
            for each in [*process.children(recursive=True), process]:
                each.kill()


def wait_for(condition, process):
    deadline = time.monotonic() + 600
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)
    return found


def has_rows(folder, rows=3):
    return any(file.read_text().count("\n") >= rows for file in folder.rglob("log.jsonl"))


def test_a_run_that_failed_before_its_first_save_can_be_given_again(tiny, tmp_path):
    run = tmp_path / "run"
    with pytest.raises(ZeroDivisionError):
        train(tiny.changed({"width": 4}), run, progress=lambda status: 1 / 0)
    train(tiny, run)
    assert steps_logged(run).count(0) == 1
    assert load(run).fingerprint() == train(tiny, tmp_path / "whole").fingerprint()


def test_a_run_that_has_saved_or_holds_other_files_is_never_replaced(tiny, tmp_path):
    settings = tiny.changed({"checkpoint_seconds": 0, "snapshots": 1})
    with pytest.raises(ZeroDivisionError):
        train(settings, tmp_path / "saved", progress=lambda status: 1 / (status.steps == 0))
    with pytest.raises(ZeroDivisionError):
        train(settings, tmp_path / "noted", progress=lambda status: 1 / 0)
    (tmp_path / "noted/notes.txt").write_text("mine")
    for name in ("saved", "noted"):
        with pytest.raises(UserError, match="not empty"):
            train(settings, tmp_path / name)


@pytest.mark.slow
@posix
def test_a_disk_that_fills_under_the_logs_gives_one_line_of_advice(tiny_toml, tmp_path):
    script = (
        "import resource, sys; from sevens.cli.app import run\n"
        "from sevens.train import Settings, train\n"
        "train(Settings.from_toml('tiny.toml').changed({'steps': 1}), 'warm')\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))\n"
        "sys.exit(run('train --config tiny.toml --width 2 --critic-width 2 --games 8 '\n"
        "    '--steps 100000 --out run'.split()))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 2 and "Traceback" not in ran.stderr
    assert "Make room" in ran.stderr.splitlines()[-1] and "--resume run" in ran.stderr


@posix
def test_two_quick_ctrl_cs_save_as_one_does(tiny, tmp_path):
    seen, resumed = [], []

    def progress(status):
        seen.append(status.steps)
        for _ in range(2 * (len(seen) == 3)):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(tiny, tmp_path / "run", progress=progress)
    resume(tmp_path / "run", progress=resumed.append)
    assert resumed[0].steps == seen[-1] > 0


@pytest.mark.slow
@posix
def test_one_sigterm_ends_a_run_whose_bot_is_stuck(tiny, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import os, signal, time\n"
        "def play(view):\n"
        f"    if os.path.exists({str(tmp_path / 'run/progress.csv')!r}):\n"
        "        os.kill(os.getpid(), signal.SIGTERM)\n"
        "        time.sleep(60)\n"
        f"        open({str(tmp_path / 'woke')!r}, 'w')\n"
        "    return view.playable[0]"
    )
    with pytest.raises(KeyboardInterrupt):
        train(tiny.changed({"opponents": f"{tmp_path}/bot.py:play"}), tmp_path / "run")
    assert not (tmp_path / "woke").exists()


@pytest.mark.slow
@posix
def test_a_worker_that_dies_while_starting_ends_the_run(tiny_toml, tmp_path):
    with started("train --config tiny.toml --workers 2 --out run", tmp_path) as process:
        wait_for(process.children, process)[0].kill()
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 2 and "worker has stopped" in said


@pytest.mark.slow
@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweeps_runs_save_and_end(tiny_toml, tmp_path, stop):
    flags = "--config tiny.toml --seconds 600 --checkpoint-seconds 600"
    with started(f"sweep --seeds 1 --out sweep {flags}", tmp_path) as process:
        wait_for(lambda: has_rows(tmp_path, 2), process)
        children = process.children()
        os.killpg(process.pid, stop) if stop == signal.SIGINT else process.kill()
        deadline = time.monotonic() + 30
        while alive := [child for child in children if is_alive(child)]:
            if time.monotonic() > deadline:
                alive[0].kill()
                pytest.fail("a run has outlived its sweep")
            time.sleep(0.05)
    run, resumed = tmp_path / "sweep/base-seed-0", []
    logged = steps_logged(run)[-1]
    with pytest.raises(ZeroDivisionError):
        resume(run, progress=lambda status: resumed.append(status) or 1 / 0)
    assert resumed[0].steps >= logged > 0


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
@posix
def test_a_few_random_stops_end_soon_and_change_no_result():
    script = REPOSITORY / "benchmarks/stops.py"
    ran = subprocess.run(
        [sys.executable, script, "--trial", "1", "7", "12"], capture_output=True, text=True
    )
    assert ran.stdout.count(": ok") == 3, ran.stdout + ran.stderr


def test_only_the_leader_under_torchrun_reads_the_config(sevens, monkeypatch):
    def no_network(*_, **__):
        raise RuntimeError("connection refused")

    monkeypatch.setattr("torch.distributed.init_process_group", no_network)
    place = {"RANK": "1", "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "9"}
    for name, value in (place | {"GLOO_SOCKET_IFNAME": "lo"}).items():
        monkeypatch.setenv(name, value)
    assert sevens("train", "--config", "elsewhere.toml").refused("GLOO_SOCKET_IFNAME")
