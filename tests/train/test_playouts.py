"""The algorithm `playouts`, and the recipe `fast` that uses it."""

import subprocess
import sys

import pytest

from sevens.league import match
from sevens.rules import UserError
from sevens.train import Settings, resume, train
from sevens.train.learner import new_learner

FAST = Settings.from_toml("fast").changed({"eval_opponents": (), "games": 128})


def test_it_beats_smarty_within_a_second(tmp_path):
    policy = train(FAST.changed({"steps": 150_000}), tmp_path)
    assert match([policy, "smarty", "smarty", "smarty"], 60_000).players[0].low > 0.265


@pytest.mark.parametrize("view", ["contest", "history"])
def test_it_learns_to_pass_by_choice(tmp_path, view):
    changes = {"steps": 40_000, "rules": "shichinarabe", "view": view, "opponents": "blocker"}
    line_up = [train(FAST.changed(changes), tmp_path), "blocker", "blocker", "blocker"]
    assert match(line_up, 4000, rules="shichinarabe").players[0].low > 0.5


def test_a_stopped_run_goes_on_to_the_unbroken_result(tmp_path):
    opponents = {"self": 1, "pool": 1, "champion": 1}
    settings = FAST.changed({"steps": 8000, "checkpoint_seconds": 0, "opponents": opponents})

    def stop(status):
        if status.steps > 3000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(settings, tmp_path / "broken", progress=stop)
    whole = train(settings, tmp_path / "whole")
    assert resume(tmp_path / "broken").fingerprint() == whole.fingerprint()


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"network": "mlp"}, "only the lookup network"), ({"reward": print}, "reward function")],
)
def test_what_it_cannot_train_is_refused_with_the_cure(tmp_path, changes, words):
    with pytest.raises(UserError, match=f"{words}.*ppo"):
        train(FAST.changed(changes), tmp_path)


def test_the_recipe_needs_no_torch(tmp_path):
    line = ["train", "--config", "fast", "--steps", "1000", "--workers", "2"]
    code = f"import sys, sevens.cli.app as a; assert not a.run({line}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path).split()
    assert "sevens.train.algorithms.playouts" in loaded and "torch" not in loaded


def test_the_zeros_that_pad_a_narrow_network_stay_zeros():
    learner = new_learner(FAST.changed({"width": 5}))
    for _ in range(3):
        learner.update()
    assert (learner.algorithm._net.tables == learner.policy.player.tables).all()
