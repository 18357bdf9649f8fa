import pytest

from sevens.rules import UserError
from sevens.train import Settings
from sevens.train.settings import scheduled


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
        ("gamma = 2", "from 0 to 1"),
        ("batch_size = 1", "at least 2"),
        ("players = [4, 8]", "3 to 7"),
        ("view = 'histry'", "Did you mean 'history'"),
        ("seconds = 1\nsteps = 1", "not both"),
        ("opponents = ['smartie']", "Did you mean 'smarty'"),
        ("opponents = {self = 0}", "above 0"),
        ("[opponents]\nbot.py = 1", "quotes"),
        ("eval_opponents = 'nobody'", "Unknown agent"),
        ("playout = 'champion'", "playout must be one of"),
        ("network = 'missing.py:Net'", "missing.py"),
        ("init = 'smarty'", "trained policy"),
        ("init = 'champion-history'", "--view history"),
        ("device = 'abacus'", "abacus"),
        ("workers = 2\ntarget_kl = 0.1", "target_kl"),
        ("width = ", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(sevens, tmp_path, line, words):
    (tmp_path / "wrong.toml").write_text(line)
    assert sevens("train", "--config", "wrong.toml", "--out", "run").refused(words)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes("steps = 1e6\r\nplayers = 5\r\n".encode(encoding))
    assert Settings.from_toml(tmp_path / "a.toml") == Settings(steps=1_000_000, players=(5,))


def test_python_values_are_checked_too():
    with pytest.raises(UserError, match="width must be a whole number"):
        Settings(width="wide")


@pytest.mark.parametrize(("schedule", "value"), [("linear", 4), ("cosine", 4.414), ("constant", 5)])
def test_a_quarter_of_the_way_along_each_schedule(schedule, value):
    settings = Settings(schedule=schedule, ent_coef=5, final_ent_coef=1)
    assert scheduled(settings, "ent_coef", 0.25) == pytest.approx(value, abs=1e-3)
    assert scheduled(settings, "clip_range", 0.25) == settings.clip_range
