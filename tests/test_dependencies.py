"""What the pins leave untried of our dependencies. CI also runs this on their lowest versions."""

import subprocess
import sys
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def test_tensorboard_starts():
    command = [sys.executable, "-m", "tensorboard.main", "--version"]
    started = subprocess.run(command, capture_output=True, text=True)
    assert started.returncode == 0, started.stderr


def test_tensorboard_reads_the_log_of_a_run(sevens):
    line = "train --out run --steps 300 --games 16 --eval-games 8 --evaluations 1 --snapshots 1"
    assert sevens(*line.split()).status == 0
    log = EventAccumulator("run/tensorboard").Reload()
    assert log.Scalars("eval/smarty/win_rate")[-1].step >= 300


def test_tables_and_pages_are_drawn(sevens):
    line = "league smarty random --games 16 --out ladder --record games.jsonl"
    assert "smarty" in sevens(*line.split()).out
    assert "smarty" in Path("ladder/report.html").read_text()
    assert sevens("replay", "games.jsonl", "--agent", "smarty", "--out", "game.html").status == 0
    assert "smarty" in Path("game.html").read_text()


def test_mistakes_on_the_command_line_get_one_line(sevens):
    assert sevens("match", "--no-such-flag").refused("--no-such-flag")
    assert sevens("train", "--width", "wide").refused("width")
