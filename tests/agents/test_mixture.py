import re
import runpy
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from specimens import REPOSITORY, SAMPLES, real_views, untrained_policy

from sevens.agents import Mixture, load
from sevens.agents.search.monte_carlo import Search
from sevens.exact import nash_conv
from sevens.export import export
from sevens.league import match
from sevens.rules import UserError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def among_smarty(agent, games=60_000):
    return match([agent, "smarty", "smarty"], games).players[0]


def test_its_win_rate_is_the_weighted_mean_of_its_members():
    mixed = among_smarty(Mixture({"blocker": 3, "random": 2}))
    mean = 0.6 * among_smarty("blocker").win_rate + 0.4 * among_smarty("random").win_rate
    assert mixed.low < mean < mixed.high


def test_its_exact_value_is_what_a_response_wins_among_its_copies():
    deck, mixture = {"suits": 2, "ranks": 6}, Mixture({"blocker": 1, "random": 1})
    found = nash_conv(mixture, **deck)
    won = match([found.response, mixture, mixture], 30_000, **deck).players[0]
    assert won.low < sum(found.best_responses) / 3 < won.high


@pytest.mark.slow
def test_the_psro_example_lowers_nash_conv_and_saves_its_mixture(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["psro.py", "--rounds", "4", "--out", "psro/mix.toml"])
    runpy.run_path(str(REPOSITORY / "examples" / "psro.py"), run_name="__main__")
    first, *_, last = map(float, re.findall(r"NashConv ([\d.]+)", capsys.readouterr().out))
    assert last < 0.7 * first
    saved = nash_conv("psro/mix.toml", suits=2, ranks=5, opening="all", passes=1)
    assert saved.nash_conv == pytest.approx(last, abs=1e-4)


def test_one_member_plays_a_whole_game_and_each_is_drawn_by_its_weight():
    played = defaultdict(set)

    def member(name):
        def play(view):
            laid = (card for seat, card in view.history if seat == 0 and card)
            played[frozenset([*view.hand, *laid])].add(name)
            return view.playable[0]

        return play

    # A searcher hides the inner mixture, which must still draw for itself.
    inner = Search(Mixture([member("b"), member("c")]), redeals=1)
    among_smarty(Mixture({member("a"): 1, inner: 1, member("never"): 0}), 900)
    assert len(played) > 880 and all(len(names) == 1 for names in played.values())
    shares = [list(played.values()).count({name}) / 900 for name in ("a", "b", "c", "never")]
    assert shares == pytest.approx([0.5, 0.25, 0.25, 0], abs=0.05)


def test_a_mixture_among_the_members_gives_way_to_its_own():
    mixture = Mixture({Mixture({"smarty": 1, "blocker": 3}): 2, "random": 2})
    assert [member.name for member in mixture.members] == ["smarty", "blocker", "random"]
    assert mixture.weights == (0.125, 0.375, 0.5)
    assert load(mixture.save("flat.toml")).weights == mixture.weights


def test_a_saved_mixture_is_the_same_agent_wherever_its_folder_goes():
    Path("work").mkdir()
    Path("work/bot.py").write_text("def last(view): return view.playable[-1]")
    untrained_policy(seed=1).save("work/p.safetensors")
    named = ["search,base=work/p.safetensors,sample,redeals=2", "me=work/bot.py:last", "swift"]
    mixture = Mixture([*named, untrained_policy(seed=2), load("x=blocker")])
    mixture.save("work/mixes/mix.toml")
    shutil.move("work", "moved")
    loaded = load("moved/mixes/mix.toml")
    assert isinstance(loaded, Mixture) and loaded.fingerprint() == mixture.fingerprint()
    assert among_smarty(loaded, 60).win_rate == among_smarty(mixture, 60).win_rate


def test_saving_over_a_mixture_keeps_the_members_that_it_named():
    Mixture([untrained_policy(seed=1)]).save("mix.toml")
    grown = Mixture({untrained_policy(seed=2): 1, "mix.toml": 4})
    assert load(grown.save("mix.toml")).fingerprint() == grown.fingerprint()


def test_it_does_not_replace_a_toml_file_that_another_command_wrote():
    export("swift", "cpp", "entry")
    before = Path("entry/bot.toml").read_text()
    with pytest.raises(UserError, match="another command's"):
        Mixture(["smarty"]).save("entry/bot.toml")
    assert Path("entry/bot.toml").read_text() == before


def test_a_mixture_stored_in_version_1_opens():
    mixture = load(SAMPLES / "mixture-v1.toml")
    assert mixture.weights == (0.75, 0.25) and mixture.members[1].sample


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("steps = 5", "is not a mixture"),
        ("[members]\nbot.py = 1", "name in quotes"),
        ("verison = 1\n[members]\nsmarty = 1", "only a version"),
        ("version = 2\n[members]\nsmarty = 1", "Upgrade"),
        ("[members]\nsmartie = 1", "In the mixture mix.toml.*mean 'smarty'"),
        ("[members]\nsmarty = '1'", "weights"),
        ("[members]\nsmarty = nan", "weights"),
        ("[members]\n'mix.toml' = 1", "member of itself"),
    ],
)
def test_a_wrong_file_gets_its_cause(text, cause):
    Path("mix.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        load("mix.toml")


def test_what_cannot_be_saved_is_refused_and_nothing_is_lost():
    Path("notes.toml").write_text("mine")
    for members, path, cause in [
        (["smarty"], "notes.toml", "someone's work"),
        (["smarty"], "mix.json", r"\.toml"),
        ([untrained_policy(), lambda view: None], "mix.toml", "cannot hold the member"),
    ]:
        with pytest.raises(UserError, match=cause):
            Mixture(members).save(path)
    assert [file.read_text() for file in Path().iterdir()] == ["mine"]


def test_it_is_refused_where_a_member_is_or_where_games_cannot_be_told_apart():
    mixture, views = Mixture(["swift", "blocker"]), real_views(5)
    with pytest.raises(UserError, match="swift was trained under"):
        match([mixture] * 3, 3, passes=1)
    with pytest.raises(UserError, match="one member for a whole game"):
        mixture.predict(views.observations(), views.action_masks())
