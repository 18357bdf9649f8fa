"""Training with the user's own network, reward, bot, callbacks and starting policy."""

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from specimens import real_views
from stable_baselines3.common import callbacks as sb3

from sevens.agents import load
from sevens.rules import UserError
from sevens.train import Settings, resume, train

OWN_CODE = """
from pathlib import Path
from torch import nn

Path(__file__).with_name("imported").touch()

class Net(nn.Sequential):
    def __init__(self, size):
        super().__init__(nn.Linear(size, 8), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Linear(8, 53))

def lowest(view):
    Path(__file__).with_name("asked").touch()
    return min(view.playable, key=lambda card: card.rank)

def losing(outcomes):
    return outcomes.cards_left
"""


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN_CODE)


@pytest.mark.parametrize(
    "changes",
    [
        {"view": "history", "players": [3, 7], "critic": "all-hands", "reward": "cards"},
        {"network": "mlp", "layers": 3, "activation": "tanh", "opening": "any", "epochs": 2},
        {"advantages": "paired", "playout": "seated", "opponents": "self", "steps": 2000},
        {"clip_range_vf": 0.1, "target_kl": 0.01, "opponents": "champion", "steps": 2000},
    ],
)
def test_each_kind_of_run_gives_a_policy_that_records_its_options(tiny, tmp_path, changes):
    settings = tiny.changed(changes)
    trained, stored = train(settings, tmp_path / "run"), load(tmp_path / "run")
    views = real_views(100)
    assert (stored.act(views) == trained.act(views)).all()
    assert stored.options.rules.opening == settings.opening
    for option in ("players", "view", "reward"):
        assert getattr(stored.options, option) == getattr(settings, option)


def test_scoring_pips_turns_arm_symmetry_off(tiny, tmp_path):
    assert train(tiny.changed({"reward": "pips"}), tmp_path / "run").architecture.sided


@pytest.mark.usefixtures("own_code")
def test_an_own_network_resumes_exactly_from_another_working_folder(tiny, tmp_path, monkeypatch):
    settings = tiny.changed(
        {"network": "own.py:Net", "opponents": ["self", "pool"], "checkpoint_seconds": 0}
    )
    whole = train(settings, "whole")
    with pytest.raises(ZeroDivisionError):
        train(settings, "run", progress=lambda status: 1 / (status.steps < 3000))
    monkeypatch.chdir("whole")
    assert resume(tmp_path / "run").fingerprint() == whole.fingerprint()


@pytest.mark.usefixtures("own_code")
def test_an_own_network_is_imported_only_when_the_user_names_it(sevens, tiny, tmp_path):
    train(tiny.changed({"network": "own.py:Net"}), "run")
    (tmp_path / "imported").unlink()
    (tmp_path / "own.py").write_text(OWN_CODE + "# Edited, so that it would be imported anew.")
    assert sevens("match", "run", "smarty", "smarty").refused(",network=own.py:Net")
    assert not (tmp_path / "imported").exists()
    assert sevens("league", "run,network=own.py:Net", "smarty", "--games", 100).status == 0
    assert sevens("export", "run,network=own.py:Net", "--lang", "onnx").status == 0


@pytest.mark.usefixtures("own_code")
def test_an_own_bot_and_reward_are_used(tiny, tmp_path):
    train(tiny.changed({"opponents": ["self", "own.py:lowest"], "reward": "own.py:losing"}), "run")
    assert (tmp_path / "asked").exists()
    assert load("run").options.to_json()["reward"] == "custom"


def test_a_reward_function_must_be_given_again_to_resume(tiny, tmp_path):
    def reward(outcomes):
        return -outcomes.cards_left

    first = train(tiny.changed({"reward": reward}), tmp_path / "run")
    with pytest.raises(UserError, match="Pass it again"):
        resume(tmp_path / "run", steps=9000)
    assert resume(tmp_path / "run", steps=9000, reward=reward).fingerprint() != first.fingerprint()


def test_init_starts_from_the_policys_weights_and_shape(tmp_path):
    champion = load("champion")
    policy = train(
        Settings(init="champion", learning_rate=1e-9, steps=1, games=64), tmp_path / "run"
    )
    assert policy.architecture == champion.architecture
    assert torch.allclose(policy.network.arm.weight, champion.network.arm.weight, atol=1e-6)


def test_stock_callbacks_evaluate_save_and_stop(tiny, tmp_path):
    env = gymnasium.make("sevens.envs:Sevens-v1", illegal="raise")
    evaluation = MaskableEvalCallback(env, eval_freq=2, n_eval_episodes=3, warn=False, verbose=0)
    saving = sb3.CheckpointCallback(2, str(tmp_path / "zips"))
    stopping = sb3.StopTrainingOnMaxEpisodes(3 * tiny.games)
    train(
        tiny.changed({"steps": 10**9}), tmp_path / "run", callbacks=[evaluation, saving, stopping]
    )
    assert stopping.n_calls == 3
    assert np.isfinite(evaluation.last_mean_reward)
    (saved,) = (tmp_path / "zips").glob("*.safetensors")
    assert 0 < load(saved).training["steps"] < stopping.num_timesteps
    assert "eval/mean_reward" in (tmp_path / "run/progress.csv").read_text()
    assert load(tmp_path / "run").training["steps"] == stopping.num_timesteps


def test_a_lone_callback_finds_the_models_episode_log(tiny, tmp_path):
    train(tiny, tmp_path / "run", callbacks=sb3.LogEveryNTimesteps(100))
    assert "rollout/ep_rew_mean" in (tmp_path / "run/progress.csv").read_text()


def test_init_learns_pips_with_a_sided_copy_and_refuses_another_shape(tiny, tmp_path):
    start = tiny.changed({"init": "champion", "width": 64, "learning_rate": 1e-12, "steps": 1})
    policy, views = train(start.changed({"reward": "pips"}), tmp_path / "run"), real_views(200)
    assert policy.architecture.sided
    assert (policy.act(views) == load("champion").act(views)).all()
    with pytest.raises(UserError, match="champion has width 64"):
        train(start.changed({"width": 8}), tmp_path / "other")


def test_a_class_is_a_network_and_is_needed_again_to_resume(tiny, tmp_path):
    class Net(torch.nn.Sequential):
        def __init__(self, size):
            super().__init__(torch.nn.Linear(size, 8), torch.nn.ReLU(), torch.nn.Linear(8, 53))

    run, views = tmp_path / "run", real_views(100)
    first = train(tiny.changed({"network": Net, "opponents": ["self", "pool"]}), run)
    assert (load(run).act(views) == first.act(views)).all()
    with pytest.raises(UserError, match="Pass it again as network="):
        resume(run, steps=9000)
    assert resume(run, steps=9000, network=Net).fingerprint() != first.fingerprint()
    again = train(
        tiny.changed({"init": run, "learning_rate": 1e-12, "steps": 1}), tmp_path / "next"
    )
    assert (again.act(views) == load(run).act(views)).all()


@pytest.mark.usefixtures("own_code")
def test_resuming_elsewhere_finds_the_runs_files_and_keeps_the_working_folder(
    tiny, tmp_path, monkeypatch
):
    changes = {"opponents": "own.py:lowest", "eval_opponents": ["own.py:lowest", "b=own.py:lowest"]}
    train(tiny.changed(changes | {"reward": "own.py:losing", "steps": 1, "eval_games": 4}), "run")
    monkeypatch.chdir("run")
    monkeypatch.setattr("os.chdir", None)
    seen = []
    resume(".", steps=600, progress=seen.append)
    monkeypatch.undo()
    assert list(seen[-1].win_rates) == ["own.py:lowest", "b"]


@pytest.mark.parametrize(
    ("network", "view"), [("lookup", "contest"), ("lookup", "history"), ("reader", "history")]
)
def test_ppo_trains_a_network_and_widens_it_for_pips(tiny, tmp_path, network, view):
    settings = tiny.changed({"network": network, "view": view, "advantages": "paired"})
    first, views = train(settings.changed({"steps": 2000}), tmp_path / "run"), real_views(200)
    still = {"init": tmp_path / "run", "reward": "pips", "learning_rate": 1e-12, "steps": 1}
    sided = train(settings.changed(still), tmp_path / "sided")
    assert sided.architecture.sided and not first.architecture.sided
    assert sided.probabilities(views) == pytest.approx(first.probabilities(views), abs=1e-5)
