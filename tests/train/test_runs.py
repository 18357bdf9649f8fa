"""Run folders: what they hold, and stopping, killing, moving and extending them."""

import csv
import errno
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from specimens import SAMPLES, quick_only
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sevens.agents import load
from sevens.rules import UserError
from sevens.train import Settings, resume, train
from sevens.train.runs.folder import RunFolder

POOL = ["self", "pool", "smarty"]


def column(run, name):
    with (run / "progress.csv").open() as file:
        return [float(row[name]) for row in csv.DictReader(file) if row[name]]


def curve(run, tag):
    return [
        event.step for event in EventAccumulator(str(run / "tensorboard")).Reload().Scalars(tag)
    ]


def crash_after(steps, how=None):
    def progress(status):
        if status.steps > steps:
            how() if how else 1 / 0

    return progress


@pytest.mark.draws
def test_a_run_folder_holds_its_settings_logs_snapshots_and_picture(tiny, tmp_path):
    run = tmp_path / "run"
    policy = train(tiny.changed({"opponents": POOL}), run)
    assert load(run).fingerprint() == policy.fingerprint()
    assert Settings.from_toml(run / "settings.toml") == tiny.changed({"opponents": POOL})
    assert '"torch"' in (run / "run.json").read_text()
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    snapshots = sorted((run / "snapshots").iterdir())
    assert len(snapshots) == 3
    assert load(snapshots[-1]).fingerprint() == policy.fingerprint()
    assert curve(run, "eval/smarty/win_rate")[0] == 0
    rates = [column(run, f"eval/smarty/{part}") for part in ("low", "win_rate", "high")]
    assert [low < rate < high for low, rate, high in zip(*rates, strict=True)] == [True] * 3
    logged = "pool/rating_1 train/entropy train/approx_kl train/value_loss time/simulate time/infer"
    for name in [*logged.split(), "time/learn"]:
        assert len(column(run, name)) == len(curve(run, name)) > 2


@pytest.mark.parametrize("advantages", quick_only(["gae", "paired"]))
@pytest.mark.parametrize("checkpoint_seconds", [0, 1000])
def test_a_crashed_and_moved_run_ends_as_an_unbroken_one(
    tiny, tmp_path, advantages, checkpoint_seconds
):
    settings = tiny.changed(
        {"opponents": POOL, "advantages": advantages, "checkpoint_seconds": checkpoint_seconds}
    )
    whole, moved = tmp_path / "whole", tmp_path / "moved"
    train(settings, whole)
    with pytest.raises(ZeroDivisionError):
        train(settings, tmp_path / "broken", progress=crash_after(3000))
    (tmp_path / "broken").rename(moved)
    with (moved / "log.jsonl").open("a") as file:
        file.write('{"step": 99')
    resume(moved)
    assert (moved / "policy.safetensors").read_bytes() == (
        whole / "policy.safetensors"
    ).read_bytes()
    for name in ("step", "train/learning_rate", "pool/rating_1", "eval/smarty/win_rate"):
        assert column(moved, name) == column(whole, name)
    assert curve(moved, "train/loss") == curve(whole, "train/loss")
    assert {f.name for f in moved.glob("snap*/*")} == {f.name for f in whole.glob("snap*/*")}


def test_ctrl_c_saves_the_update_in_hand(tiny, tmp_path):
    seen, resumed = [], []

    def progress(status):
        seen.append(status.steps)
        if len(seen) == 3:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(tiny, tmp_path / "run", progress=progress)
    policy = resume(tmp_path / "run", progress=resumed.append)
    assert 0 < resumed[0].steps == seen[-1] < tiny.steps
    assert policy.fingerprint() == train(tiny, tmp_path / "whole").fingerprint()


def test_a_finished_run_extends_on_the_schedule_of_its_new_total(tiny, tmp_path):
    run = tmp_path / "run"
    first = train(tiny, run)
    steps = column(run, "step")
    assert resume(run).fingerprint() == first.fingerprint()
    with pytest.raises(UserError, match="larger total"):
        resume(run, steps=100)
    with pytest.raises(UserError, match="keeps its width"):
        resume(run, steps=12_000, width=9)
    assert resume(run, steps=12_000).fingerprint() != first.fingerprint()
    assert column(run, "step")[: len(steps)] == steps
    rate = column(run, "train/learning_rate")[len(steps) - 1]
    assert rate == pytest.approx(tiny.learning_rate * (1 - steps[-1] / 12_000), rel=1e-4)
    assert first.fingerprint() in [load(file).fingerprint() for file in run.glob("snapshots/*")]


def test_a_full_disk_leaves_the_last_checkpoint_usable(tiny, tmp_path, monkeypatch):
    def no_room(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    settings = tiny.changed({"checkpoint_seconds": 0})
    fill_disk = crash_after(2000, lambda: monkeypatch.setattr(os, "fsync", no_room))
    with pytest.raises(UserError, match="No space left"):
        train(settings, tmp_path / "run", progress=fill_disk)
    monkeypatch.undo()
    assert resume(tmp_path / "run").fingerprint() == train(tiny, tmp_path / "whole").fingerprint()


def test_a_used_or_busy_folder_is_left_alone(tiny, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        train(tiny, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
    with pytest.raises(UserError, match="Another process"):
        train(tiny, tmp_path / "run", progress=lambda _: resume(tmp_path / "run"))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_in_place_of_a_checkpoint_or_policy_is_never_run(tiny, tmp_path):
    folder = RunFolder(tmp_path / "run")
    folder.create(tiny)
    for file in (folder.checkpoint, folder.policy):
        file.write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    for read in (resume, load):
        with pytest.raises(UserError, match="damaged"):
            read(folder.path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_run_folder_resumes(tmp_path, version):
    run = shutil.copytree(SAMPLES / f"run-v{version}", tmp_path / "run")
    steps = column(run, "step")
    resume(run, steps=2 * steps[-1])
    assert column(run, "step")[: len(steps)] == steps
    assert column(run, "step")[-1] >= 2 * steps[-1]
    assert not list(run.glob("*-kept.*"))
    assert '"version": 3' in (run / "run.json").read_text()
    (run / "run.json").write_text('{"version": 99}')
    with pytest.raises(UserError, match="Upgrade"):
        resume(run)


def wait_for_rows(run, process, rows):
    deadline = time.monotonic() + 600
    log = run / "log.jsonl"
    while not (log.exists() and log.read_text().count("\n") > rows):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.slow
def test_the_command_says_how_to_go_on_after_ctrl_c(tiny_toml, tmp_path):
    command = f"-m sevens train --config {tiny_toml} --steps 200000 --out".split()
    with subprocess.Popen(
        [sys.executable, *command, "my run"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as process:
        wait_for_rows(tmp_path / "my run", process, 3)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 130
    assert "sevens train --resume 'my run'" in said and "Traceback" not in said


@pytest.mark.skipif(sys.platform != "linux", reason="finds the ranks through /proc")
@pytest.mark.slow
def test_two_ranks_with_one_killed_resume_to_the_weights_of_two_workers(tiny, tiny_toml, tmp_path):
    changes = {"steps": 100_000, "checkpoint_seconds": 0.1, "opponents": POOL}
    flags = ["--steps=100000", "--checkpoint-seconds=0.1", "--opponents", *POOL]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "sevens", "train"]
    run, loopback = tmp_path / "run", os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    with subprocess.Popen(
        [*torchrun, f"--config={tiny_toml}", f"--out={run}", *flags], env=loopback, cwd=tmp_path
    ) as process:
        wait_for_rows(run, process, 10)
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
    assert process.returncode and not (run / "policy.safetensors").exists()
    subprocess.run([*torchrun, f"--resume={run}"], env=loopback, cwd=tmp_path, check=True)

    whole = train(tiny.changed(changes | {"workers": 2}), tmp_path / "whole")
    assert load(run).fingerprint() == whole.fingerprint()
    assert column(run, "rollout/games")[1] == 2 * tiny.games


def test_a_run_that_lost_its_checkpoint_is_not_begun_again(sevens, tmp_path):
    run = shutil.copytree(SAMPLES / "run-v1", tmp_path / "run")
    (run / "checkpoint.safetensors").unlink()
    assert sevens("train", "--resume", "run").refused("lost its checkpoint", "--init")
    assert len(list(run.rglob("*.safetensors"))) == 2


def test_a_folder_that_only_holds_settings_is_not_taken_for_a_run(sevens, tmp_path):
    (tmp_path / "settings.toml").write_text("steps = 100  # mine")
    assert sevens("train", "--resume", ".").refused("not a run folder")
    assert (tmp_path / "settings.toml").read_text().endswith("# mine")


def test_a_moved_project_resumes_with_the_files_in_its_new_place(tiny, tmp_path, monkeypatch):
    (old := tmp_path / "old").mkdir()
    (old / "bot.py").write_text("def first(view): return view.playable[0]")
    monkeypatch.chdir(old)
    train(tiny.changed({"steps": 1, "opponents": "bot.py:first"}), "run")
    monkeypatch.chdir(old.rename(tmp_path / "new"))
    old.mkdir()
    assert resume("run", steps=2000).fingerprint() == load("run").fingerprint()


def test_a_run_whose_algorithm_needs_no_torch_imports_none(tmp_path):
    script = (
        "import sys; from sevens.cli.app import run\n"
        "assert run('train --config fast --steps 1 --games 8 --eval-games 8'.split()) == 0\n"
        "assert not {'torch', 'stable_baselines3'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert load(tmp_path / "runs/train").architecture.kind == "lookup"


def test_resuming_clears_only_the_runs_own_half_written_files(tiny, tmp_path):
    train(tiny.changed({"steps": 300}), tmp_path)
    names = [".checkpoint.safetensors.1a.partial", ".games.jsonl.2b.partial"]
    for name in names:
        (tmp_path / name).touch()
    resume(tmp_path)
    assert [file.name for file in tmp_path.glob(".*.partial")] == names[1:]
