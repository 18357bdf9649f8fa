"""The scripts in examples/, run as a user runs them."""

import re
import runpy
import subprocess
import sys

import pytest
from specimens import REPOSITORY

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def example(capsys, monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(REPOSITORY / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def percent(printed):
    return float(re.search(r"won ([\d.]+)%", printed)[1])


def test_the_aec_loop_plays_a_game_to_its_end(example):
    printed = example("aec_loop.py")
    assert (printed.count("+1.00"), printed.count("-0.33")) == (1, 3)
    assert "and wins." in printed


def test_stock_maskable_ppo_trains_and_is_scored_without_an_illegal_move(example):
    printed = example("maskable_ppo.py", "16384")
    assert "After 16,384 steps" in printed
    assert 5 < percent(printed) < 25  # Random play wins 10.5%, and so short a run adds little.


def test_the_custom_opponent_beats_random_players(example):
    assert percent(example("custom_opponent.py")) > 35


def test_the_environments_need_no_torch():
    script = (
        "import sys, gymnasium; gymnasium.make_vec('sevens.envs:Sevens-v0', num_envs=2).reset();"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
