import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest

from sevens.rules import Rules, UserError
from sevens.train import Settings, train
from sevens.train.resolving import resolve
from sevens.train.runs.folder import RunFolder
from sevens.train.settings import scheduled, with_defaults


def test_flags_win_over_the_file_and_replace_its_budget(sevens, tiny_toml, tmp_path):
    flags = (
        "--seconds 0.05 --seed 7 --players 3 5 --opponents self@3 smarty --no-normalize-advantage"
    )
    assert sevens("train", "--config", tiny_toml, *flags.split()).status == 0
    saved = Settings.from_toml(tmp_path / "runs/train/settings.toml")
    assert (saved.seconds, saved.steps, saved.seed, saved.players) == (0.05, None, 7, (3, 5))
    assert saved.opponents == {"self": 3, "smarty": 1}
    assert (saved.width, saved.normalize_advantage) == (8, False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("learning_rat = 0.1", "Did you mean 'learning_rate'"),
        ("learning_rate = -1", "learning_rate must be above 0"),
        ("learning_rate = nan", "must be a number"),
        ("games = 1.5", "games must be a whole number"),
        ("games = true", "games must be a whole number"),
        ("gamma = 2", "gamma must be at most 1"),
        ("batch_size = 1", "at least 2"),
        ("players = [4, 8]", "3 to 7"),
        ("view = 'histry'", "Did you mean 'history'"),
        ("seconds = 1\nsteps = 1", "not both"),
        ("opponents = ['smartie']", "Did you mean 'smarty'"),
        ("opponents = {self = 0}", "above 0"),
        ("[opponents]\nbot.py = 1", "quotes"),
        ("eval_opponents = 'nobody'", "Unknown agent"),
        ("advantages = 'paired'\nplayout = 'champion'", "playout"),
        ("network = 'missing.py:Net'", "missing.py"),
        ("init = 'smarty'", "trained policy"),
        ("init = 'champion-history'", "--view history"),
        ("device = 'abacus'", "abacus"),
        ("workers = 2\ntarget_kl = 0.1", "target_kl"),
        ("width = ", "not valid TOML"),
        ("init = 'champion'\nwidth = 32", "champion has width 64"),
        ("init = 'champion'\nnetwork = 'mlp'", "champion has network symmetric"),
        ("eval_opponents = ['a=smarty', 'a=random']", "its own label"),
        ("games = 1e6", "limit"),
        ("width = 1e6", "limit"),
        ("width = 8000", "limit"),
        ("critic_width = 1e6", "limit"),
        ("network = 'mlp'\nlayers = 1e6", "limit"),
        ("workers = 1e6", "limit"),
        ("games = " + "[" * 2000 + "]" * 2000, "nested"),
        ("passes = 10", "from 1 to 9"),
        ("rules = 'shichinarab'", "Did you mean 'shichinarabe'"),
        ("rules = 'shichinarabe'\nopponents = 'champion'", "cannot play under"),
        ("rules = 'shichinarabe'\neval_opponents = 'champion'", "cannot play under"),
        ("rules = 'shichinarabe'\ninit = 'champion'", "cannot play under"),
        ("teacher = 'blocker'", "distil"),
        ("algorithm = 'pop'", "Did you mean 'ppo'"),
        ("suits = 1\nranks = 5", "larger deck"),
        ("exact = true", "nearest decks that fit"),
        ("schedule = 'constant'\nfinal_learning_rate = 0.001", "cannot use final_learning_rate"),
        ("pool_size = 8", "pool is not among the opponents"),
        ("layers = 3", "only the network mlp"),
        ("advantages = 'paired'\ncritic_width = 8", "no critic"),
        ("playout = 'smarty'", "only paired"),
        ("eval_opponents = []\neval_games = 8", "no eval_opponents"),
        ("algorithm = 'playouts'\nnetwork = 'lookup'\ngamma = 0.9", "cannot use gamma"),
    ],
    ids=lambda text: text[:40],
)
def test_a_wrong_setting_is_refused_before_any_work(sevens, tmp_path, line, words):
    (tmp_path / "wrong.toml").write_text(line)
    assert sevens("train", "--config", "wrong.toml", "--out", "run").refused(words)
    assert not (tmp_path / "run").exists()


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_bytes("steps = 1e6\r\nplayers = 5\r\n".encode("utf-8-sig"))
    assert Settings.from_toml(tmp_path / "a.toml") == Settings(steps=1_000_000, players=(5,))


def test_python_values_are_checked_too():
    with pytest.raises(UserError, match="width must be a whole number"):
        Settings(width="wide")


@pytest.mark.parametrize(("schedule", "value"), [("linear", 4), ("cosine", 4.414), ("constant", 5)])
def test_a_quarter_of_the_way_along_each_schedule(schedule, value):
    settings = Settings(schedule=schedule, ent_coef=5, final_ent_coef=1)
    assert scheduled(settings, "ent_coef", 0.25) == pytest.approx(value, abs=1e-3)
    assert scheduled(settings, "clip_range", 0.25) == settings.clip_range


def game_of(settings):
    return settings.opening, settings.passes, settings.finish, settings.reward


def test_a_preset_changes_the_defaults_and_leaves_what_was_given():
    preset = ("all", 3, "places", "places")
    assert game_of(Settings()) == ("7D", None, "first", "win")
    assert game_of(Settings(rules="shichinarabe")) == preset
    assert game_of(Settings().changed({"rules": "shichinarabe"})) == preset
    assert game_of(replace(Settings(), rules="shichinarabe")) == preset
    assert game_of(Settings(finish="places"))[3] == "places"
    given = Settings(opening="7D", passes=None, reward="win").changed({"rules": "shichinarabe"})
    assert game_of(given) == game_of(replace(given, seed=1)) == ("7D", None, "places", "win")
    own = Settings(rules=Rules(opening="any", passes=2))
    assert game_of(own) == game_of(replace(own, seed=1)) == ("any", 2, "first", "win")


def test_replace_drops_nothing_that_it_is_told():
    told = {"rules": "shichinarabe", "opening": "7D", "passes": None, "reward": "win"}
    assert game_of(replace(Settings(), **told)) == ("7D", None, "places", "win")
    assert replace(Settings(), **told) == Settings(**told) == replace(Settings(**told), seed=0)
    with pytest.raises(UserError, match="cannot use pool_size"):
        resolve(replace(Settings(), pool_size=8))


def test_settings_survive_a_dict_and_a_pickle():
    settings = Settings(rules="shichinarabe", passes=2, opponents=["self@2", "miser"], steps=9)
    assert resolve(Settings(**asdict(settings))).settings == settings
    assert game_of(pickle.loads(pickle.dumps(settings)).changed({"rules": "contest"}))[:2] == (
        "7D",
        2,
    )


def test_only_what_the_user_gave_is_refused_as_unused(tmp_path):
    lookup = {"algorithm": "playouts", "network": "lookup"}
    RunFolder(tmp_path).create(Settings(gamma=0.9, pool_size=3))
    for settings in [
        Settings.from_toml("champion"),
        Settings.from_toml(tmp_path / "settings.toml"),
        with_defaults(Settings(), {"gamma": 0.9}),
    ]:
        assert resolve(settings.changed(lookup)).settings == settings.changed(lookup)
        with pytest.raises(UserError, match="cannot use gamma"):
            resolve(settings.changed(lookup | {"gamma": 0.9}))


def test_an_update_too_large_for_the_memory_is_refused_at_once(sevens, tmp_path, monkeypatch):
    monkeypatch.setattr("sevens.support.limits.free_memory", lambda: 8e9)
    flags = ["--games", 262144, "--view", "history", "--out", "run"]
    assert sevens("train", *flags).refused("GB of memory", "Lower --games")
    assert not (tmp_path / "run").exists()


def test_the_advice_names_the_runs_own_rival_and_table(sevens, tiny_toml):
    flags = "--steps 1 --players 3 --rules shichinarabe --eval-opponents miser --out run"
    said = sevens("train", "--config", tiny_toml, *flags.split()).out
    assert "sevens match run miser miser --rules shichinarabe" in said


def test_a_files_preset_gives_way_to_another_but_its_own_choices_stay(tiny_toml):
    assert Settings.from_toml(tiny_toml).changed({"rules": "shichinarabe"}).passes == 3
    tiny_toml.write_text("rules = 'shichinarabe'\npasses = 'none'\nreward = 'pips'")
    assert game_of(Settings.from_toml(tiny_toml)) == ("all", None, "places", "pips")
    tiny_toml.write_text("passes = 2\nopening = '7D'\nreward = 'win'")
    changed = Settings.from_toml(tiny_toml).changed({"rules": "shichinarabe"})
    assert game_of(changed) == ("7D", 2, "places", "win")


def test_shipped_settings_are_found_by_name_unless_a_file_has_it(sevens, tmp_path):
    assert Settings.from_toml("champion").width == 64
    (tmp_path / "champion").mkdir()
    assert Settings.from_toml("champion-history").view == "history"
    assert Settings.from_toml("champion").width == 64
    (tmp_path / "champion-history").write_text("width = 5")
    assert Settings.from_toml("champion-history").width == 5
    assert sevens("train", "--config", "champoin").refused("shipped settings", "champion")


def test_an_opponent_whose_path_ends_like_a_weight_is_taken_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").mkdir()
    assert Settings(opponents=["run@2"]).opponents == {"run": 2}
    (tmp_path / "run@2").mkdir()
    with pytest.raises(UserError, match=r"run@2@1 for the first, or run@\+2"):
        Settings(opponents=["run@2"])
    assert Settings(opponents=["run@2@3", "run@+2"]).opponents == {"run@2": 3, "run": 2}


def test_numpy_values_and_paths_are_taken_as_plain_ones(tmp_path):
    settings = Settings(
        steps=np.int32(5), gamma=np.float32(1), players=np.arange(3, 5), init=tmp_path
    )
    assert settings == Settings(steps=5, players=(3, 4), init=str(tmp_path))
    assert (type(settings.steps), type(settings.gamma)) == (int, float)


def test_python_callers_are_not_told_to_use_flags(tiny, tmp_path):
    (tmp_path / "notes.txt").touch()
    for settings, out, cure in [
        (Settings(init="champion-history"), tmp_path / "run", "view='history'"),
        (tiny, tmp_path, "out="),
    ]:
        with pytest.raises(UserError, match=cure) as refusal:
            train(settings, out)
        assert "--" not in str(refusal.value)


def test_a_name_that_no_file_could_hold_is_refused():
    with pytest.raises(UserError, match="UTF-8"):
        Settings(opponents=["a\udcff=smarty"])


@pytest.mark.parametrize("role", [{"init": None}, {"teacher": None, "algorithm": "distil"}])
def test_a_run_samples_if_the_policy_that_it_copies_does(role):
    def samples(agent, **more):
        named = {name: value or agent for name, value in role.items()}
        return resolve(Settings(**named, **more)).settings.sample

    assert samples("swift,sample") and not samples("swift")
    assert not samples("swift,sample", sample=False)


def test_a_deck_too_small_for_four_seats_three_by_default():
    assert Settings(suits=1, ranks=6).players == (3,)


def test_the_reader_has_the_history_view_by_default():
    assert resolve(Settings(network="reader")).settings.view == "history"
    with pytest.raises(UserError, match="history"):
        resolve(Settings(network="reader", view="contest"))
