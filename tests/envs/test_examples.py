"""The scripts in examples/, run as a user runs them."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from specimens import REPOSITORY

# Other libraries warn of much. Ours must not warn of an illegal action or of an agent's fault.
pytestmark = pytest.mark.filterwarnings("error:An illegal action", "error:.*for each fault")


@pytest.fixture
def example(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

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


@pytest.mark.slow
def test_stock_maskable_ppo_trains_and_is_scored_without_an_illegal_move(example):
    printed = example("maskable_ppo.py", "393216")
    assert "After 393,216 steps" in printed
    assert percent(printed) > 13  # Random play wins 10.5%, give or take 0.6.


def test_the_custom_opponent_beats_random_players(example):
    assert percent(example("custom_opponent.py")) > 35


def test_the_environments_need_no_torch_even_among_champions():
    script = (
        "import sys, gymnasium;"
        "gymnasium.make_vec('sevens.envs:Sevens-v1', num_envs=8, opponents='champion').reset();"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.slow
@pytest.mark.needs("g++")
def test_monte_carlo_learns_in_self_play_and_its_entry_plays_as_it_does(example, sevens):
    assert percent(example("monte_carlo.py", "3", "run")) > 23  # Random play wins 10.5%.
    checked = sevens("check-bot", "run/entry", "--against", "run/policy.safetensors", "--games", 1)
    assert checked.status == 0, checked.out


@pytest.mark.slow
@pytest.mark.clients
class TestOtherLibraries:
    def test_torchrl_learns_to_beat_random_players(self, example):
        pytest.importorskip("torchrl")
        assert percent(example("torchrl_ppo.py", "4")) > 32

    def test_tianshou_learns_to_beat_random_players(self, example):
        pytest.importorskip("tianshou")
        assert percent(example("tianshou_dqn.py", "60000")) > 26.5  # Par is 25, give or take 0.9.

    def test_minari_stores_games_and_finds_their_environment_again(self, example, monkeypatch):
        pytest.importorskip("minari")
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("datasets").resolve()))
        printed = example("minari_dataset.py", "60")
        assert "steps of Sevens-v1" in printed
        assert 15 < percent(printed) < 45

    def test_open_spiels_is_mcts_plays_a_match_without_a_fault(self, example):
        pytest.importorskip("pyspiel")
        assert "of 4 games" in example("open_spiel_bot.py", "4")

    def test_optuna_hears_of_the_evaluations_of_each_trial(self, example):
        pytest.importorskip("optuna")
        printed = example("optuna_search.py", "2", "20000")
        assert int(re.search(r"After (\d+) evaluations", printed)[1]) >= 4
        assert percent(printed) > 15


def test_monte_carlo_leaves_an_earlier_run_alone(example, tmp_path):
    (tmp_path / "run/entry").mkdir(parents=True)
    with pytest.raises(SystemExit, match="new or empty folder"):
        example("monte_carlo.py", "1", "run")
