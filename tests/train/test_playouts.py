"""The algorithm `playouts`, and the recipes `fast` and `reader` that use it."""

import subprocess
import sys

import numpy as np
import pytest

from sevens.agents import load
from sevens.agents.seating.loop import Seating
from sevens.agents.seating.roster import CALLER
from sevens.league import match
from sevens.nets.actions import PADDING, action_slots
from sevens.rules import Rules, UserError
from sevens.rules.game_batch import Games
from sevens.rules.options import REWARDS
from sevens.train import Settings, resume, train
from sevens.train.algorithms.batch import Batch
from sevens.train.algorithms.playouts_base import played_by_base
from sevens.train.learner import new_learner

FAST = Settings.from_toml("fast").changed({"eval_opponents": (), "games": 128})
READER = Settings.from_toml("reader").changed({"eval_opponents": (), "games": 128})


def test_it_beats_smarty_within_a_second(tmp_path):
    policy = train(FAST.changed({"steps": 150_000}), tmp_path)
    assert match([policy, "smarty", "smarty", "smarty"], 60_000).players[0].low > 0.265


@pytest.mark.parametrize("network", ["reader", "symmetric"])
def test_with_a_base_any_network_soon_beats_random_play(tmp_path, network):
    policy = train(
        READER.changed({"network": network, "steps": 40_000, "batch_size": 128}), tmp_path
    )
    assert match([policy, "random", "random", "random"], 2000).players[0].low > 0.45


@pytest.mark.parametrize(
    ("rules", "reward"),
    [(Rules(), "win"), (Rules(finish="places"), "places"), (Rules.of("shichinarabe"), "pips")],
)
def test_each_lesson_holds_what_whole_games_after_each_action_give(rules, reward):
    def dealt():
        return Games.dealt(0, np.arange(40), np.resize([3, 4, 5, 6, 7], 40), rules)

    base, opponents = load("miser"), [load("random"), load("smarty")]
    seats = np.random.default_rng(0).integers(CALLER, 2, (40, 7))
    batch = Batch(0, 0.0, None, dealt(), seats, opponents, 0, None)
    lessons = played_by_base(batch, base, REWARDS.index(reward))

    games, expected, choices = dealt(), {}, 0
    for rows in Seating(games, opponents, seats).turns():
        views, every = games.views(rows), np.arange(len(rows))
        slots, own, results = action_slots(views.rows), base.act(views), []
        for actions in [own, *slots.T]:
            trial = Games(games.state[rows])
            trial.play(every, np.where(actions == PADDING, own, actions))
            Seating(trial, [*opponents, base], seats[rows] % 3).run()
            results.append(trial.payoffs(every, reward)[every, games.state["turn"][rows]])
        for luck, gains in zip(views.rows["luck"], (results[1:] - results[0]).T, strict=True):
            expected |= {luck: gains} if gains.any() else {}
        games.play(rows, own)
        choices += len(rows)
    assert len(np.concatenate(batch.work.rows)) == choices
    assert sorted(lessons.views.rows["luck"]) == sorted(expected)
    assert np.allclose(lessons.results, [expected[luck] for luck in lessons.views.rows["luck"]])


@pytest.mark.parametrize("view", ["contest", "history"])
def test_it_learns_to_pass_by_choice(tmp_path, view):
    changes = {"steps": 40_000, "rules": "shichinarabe", "view": view, "opponents": "blocker"}
    line_up = [train(FAST.changed(changes), tmp_path), "blocker", "blocker", "blocker"]
    assert match(line_up, 4000, rules="shichinarabe").players[0].low > 0.5


@pytest.mark.parametrize("recipe", [FAST, READER], ids=["fast", "reader"])
def test_a_stopped_run_goes_on_to_the_unbroken_result(tmp_path, recipe):
    opponents = {"self": 1, "champion": 1} | ({"pool": 1} if recipe is FAST else {})
    settings = recipe.changed({"steps": 8000, "checkpoint_seconds": 0, "opponents": opponents})

    def stop(status):
        if status.steps > 3000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(settings, tmp_path / "broken", progress=stop)
    whole = train(settings, tmp_path / "whole")
    assert resume(tmp_path / "broken").fingerprint() == whole.fingerprint()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"playout": "champion"}, "too slow.*lookup policy"),
        ({"playout": "seated"}, "quick playout agent"),
        ({"playout": "swift", "rules": "shichinarabe"}, "cannot play under"),
        ({"network": "mlp", "opponents": "pool"}, "never meet the learner"),
        ({"reward": print}, "reward function.*ppo"),
    ],
)
def test_what_it_cannot_train_is_refused_with_the_cure(tmp_path, changes, words):
    with pytest.raises(UserError, match=words):
        train(FAST.changed(changes), tmp_path)


@pytest.mark.slow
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
