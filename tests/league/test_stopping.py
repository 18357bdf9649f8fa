"""Stops at awkward moments, and commands that meet."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from sevens.league import league, match
from sevens.rules import UserError, read_records

STUCK = """\
import pathlib, time

def sleeper(view):
    pathlib.Path("stuck").touch()
    while True:
        try:
            time.sleep(1000)
        except BaseException:
            pass

def hog(view):
    pathlib.Path("stuck").touch()
    return sum(range(10**15))
"""

INTERRUPTER = """\
import _thread, itertools

calls = itertools.count(1)

def bot(view):
    if next(calls) == {}:
        _thread.interrupt_main()
    return view.playable[0]
"""


@pytest.mark.parametrize(
    ("command", "bot", "signals", "status"),
    [
        ("match", "sleeper", [signal.SIGTERM], 130),
        pytest.param("contest", "sleeper", [signal.SIGINT] * 2, 130, marks=pytest.mark.slow),
        pytest.param("league", "hog", [signal.SIGINT], -signal.SIGKILL, marks=pytest.mark.slow),
    ],
)
def test_a_stuck_bot_does_not_outlive_a_stop(tmp_path, command, bot, signals, status):
    (tmp_path / "bot.py").write_text(STUCK)
    line = [sys.executable, "-m", "sevens", command, f"bot.py:{bot}", "smarty", "random"]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (tmp_path / "stuck").exists() and process.poll() is None:
                time.sleep(0.05)
            time.sleep(0.1)
            for number in signals:
                process.send_signal(number)
                time.sleep(0.003)
            assert "Traceback" not in process.communicate(timeout=10)[1]
        finally:
            process.kill()
    assert process.returncode == status


def test_a_session_can_go_on_after_it_has_interrupted_a_spinning_bot():
    threads, give_up = threading.active_count(), time.monotonic() + 12

    def spinner(view):
        if not spins:
            spins.append(view)
            os.kill(os.getpid(), signal.SIGINT)
            while time.monotonic() < give_up:
                time.sleep(0.01)
            spins.append("left alone")

    spins = []
    with pytest.raises(KeyboardInterrupt):
        match([spinner, "smarty", "smarty"], 3)
    assert (len(spins), threading.active_count()) == (1, threads)
    assert match([lambda view: view.playable[0], "smarty", "smarty"], 3).games == 3


@pytest.mark.parametrize(("weeks", "contests_end"), [(1, True), (1000, False)])
def test_an_interrupted_contest_shows_what_it_played(sevens, weeks, contests_end):
    Path("bot.py").write_text(INTERRUPTER.format(6000))
    line = ("contest", "bot.py:bot", "smarty", "random", "--weeks", weeks, "--repeats", 5000)
    ran = sevens(*line, "--json")
    result = json.loads(ran.out)
    assert (ran.status, result["finished"]) == (130, False)
    assert result["repeats"] == result["games"] // (3 * weeks)
    assert sum(row["points"] for row in result["standings"]) == min(result["games"], 3 * weeks)
    assert all((row["titles"] is not None) == contests_end for row in result["standings"])
    Path("bot.py").write_text(INTERRUPTER.format(6001))
    shown = sevens(*line).out
    assert "Play was interrupted after" in shown
    assert ("Titles" in shown) == contests_end


def test_a_piped_contest_shows_progress(sevens, monkeypatch):
    monkeypatch.setattr("sevens.support.progress.LOG_SECONDS", 0)
    ran = sevens("contest", "smarty", "random", "random", "--json")
    assert "3,000 of 3,000 games" in ran.err
    assert json.loads(ran.out)["games"] == 3000


def test_a_second_recorder_to_one_file_is_refused_at_once(tmp_path):
    def rival(games):
        with pytest.raises(UserError, match="Another process is recording"):
            match(["smarty"] * 3, 3, record=tmp_path / "games")

    match(["random"] * 3, 30, record=tmp_path / "games", progress=rival)
    (file,) = tmp_path.iterdir()
    assert [record.agents[0] for record in read_records(file)] == ["random"] * 30


def test_a_file_that_appears_during_play_is_not_recorded_over(tmp_path):
    file = tmp_path / "games"
    with pytest.warns(UserWarning, match="games-2"):
        match(["random"] * 3, 30, record=file, progress=lambda games: file.write_text("mine"))
    assert file.read_text() == "mine"
    assert len(list(read_records(tmp_path / "games-2"))) == 30


def test_a_league_whose_first_save_fails_leaves_a_folder_that_it_takes(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr(os, "fsync", full_disk)
        league(["smarty", "random"], 16, out=tmp_path)
    assert league(["smarty", "random"], 16, out=tmp_path).new_games == 16


def test_a_league_takes_what_a_kill_before_its_first_save_leaves(tmp_path):
    (tmp_path / "games").mkdir()
    for name in (".lock", "games/.ledger.json.0a1b2c3d.partial", ".moves.lock.partial"):
        (tmp_path / name).touch()
    assert league(["smarty", "random"], 16, out=tmp_path, record=tmp_path / "moves").games == 16
