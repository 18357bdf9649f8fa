import json
from pathlib import Path

import pytest

THREE = ["smarty", "random", "random"]

MY_BOT = """\
def farthest(view):
    return max(view.playable, key=lambda card: abs(card.rank - 7))
"""


def test_match_prints_one_object_with_the_players_in_the_order_given(sevens):
    result = json.loads(
        sevens("match", "random", "x=smarty", "random", "--games", 10, "--json").out
    )
    assert (result["games"], result["seconds"] > 0) == (12, True)
    assert [player["agent"] for player in result["players"]] == ["random", "x", "random"]
    assert result["players"][0].keys() >= {"agent", "win_rate", "low", "high", "faults"}


def test_match_shows_copies_on_one_row_and_names_as_they_are(sevens):
    rows = sevens("match", "[bold]:x:=smarty", "random", "random", "--games", 30).out.splitlines()
    assert [row.split()[:2] for row in rows[2:4]] == [["[bold]:x:", "1"], ["random", "2"]]


def test_league_prints_one_object_with_the_best_first(sevens):
    ran = sevens("league", "random", "smarty", "--games", 1000, "--players", "3,5", "--json")
    result = json.loads(ran.out)
    assert [standing["agent"] for standing in result["standings"]] == ["smarty", "random"]
    assert result["standings"][0].keys() >= {"agent", "rating", "low", "high", "win_rate"}
    assert [size["players"] for size in result["by_size"]] == [3, 5]
    assert result == json.loads(Path("runs/league/results.json").read_text())


def test_a_short_bot_in_the_users_file_plays_in_a_league(sevens):
    Path("my_bot.py").write_text(MY_BOT)
    ran = sevens("league", "my_bot.py:farthest", "smarty", "--games", 400, "--json")
    standings = json.loads(ran.out)["standings"]
    assert [(s["agent"], s["faults"]) for s in standings] == [
        ("smarty", 0),
        ("my_bot.py:farthest", 0),
    ]


def test_league_says_when_it_cannot_tell(sevens):
    out = sevens("league", "a=smarty", "b=smarty", "c=smarty", "--games", 100).out
    assert "a comes first, but cannot be told apart from b or c." in out
    assert "fresh games" in out


def test_compare_gives_its_verdict_and_error_rate(sevens):
    out = sevens("compare", "random", "smarty", "--against", "dummy", "--error", 0.01).out
    assert "random is worse than smarty." in out
    assert "at most 1% of the time" in out
    assert json.loads(sevens("compare", "smarty", "random", "--json").out)["verdict"] == "better"


def test_contest_reports_one_contest_and_the_odds_of_a_title(sevens):
    out = sevens("contest", *THREE, *THREE, "blocker", "--weeks", 2).out
    assert "14 games each, at tables of 4+3" in out
    assert "1,000 such contests" in out
    assert len(json.loads(sevens("contest", *THREE, "--json").out)["standings"]) == 3


def test_the_study_matches_the_blog_but_for_one_figure_and_says_so(sevens):
    figures = json.loads(sevens("study", "--json").out)["figures"]
    assert len(figures) == 8
    far = [(f["dummies"], f["agent"]) for f in figures if abs(f["difference"]) > 0.012]
    assert far == [(1, "dummy")]
    assert "does not reproduce" in sevens("study", "--games", 4).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["match", "smarty", "random"], "3 to 7 agents"),
        (["match", *THREE, "smartie"], "Did you mean 'smarty'?"),
        (["match", *THREE, "--games", 0], "number of games"),
        (["match", *THREE, "--threads", 0], "number of threads"),
        (["match", *THREE, "--seed", -1], "seed"),
        (["match", *THREE, "--opening", "8D"], "opening"),
        (["match", *THREE, "--move-timeout", 0], "--move-timeout"),
        (["match", *THREE, "--record", "mine/notes.txt"], "exists"),
        (["match", *THREE, "--record", "mine/notes.txt/games"], "Cannot write"),
        (["league", "smarty"], "two agents"),
        (["league", "smarty", "runs/*.safetensors"], "Nothing matches"),
        (["league", *THREE, "--players", 8], "3 to 7"),
        (["league", *THREE, "--players", "four"], "--players"),
        (["league", *THREE, "--games", -5], "number of games"),
        (["league", *THREE, "--out", "mine"], "not empty"),
        (["league", *THREE, "--out", "mine/notes.txt"], "Cannot write"),
        (["compare", "smarty", "random", "--margin", 0], "margin"),
        (["compare", "smarty", "random", "--error", 5], "error rate"),
        (["compare", "smarty", "random", "--players", 2], "3 to 7"),
        (["contest", "smarty", "random"], "3 entrants"),
        (["contest", *THREE, "--weeks", 0], "number of weeks"),
        (["study", "--games", 0], "number of games"),
    ],
)
def test_a_mistake_is_one_line_and_touches_no_file(sevens, arguments, cause):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    assert sevens(*arguments).refused(cause)
    assert sorted(map(str, Path().rglob("*"))) == ["mine", "mine/notes.txt"]
    assert Path("mine/notes.txt").read_text() == "keep"


def test_a_league_is_not_continued_with_another_seed(sevens):
    sevens("league", *THREE, "--games", 50, "--out", "league")
    assert sevens("league", *THREE, "--out", "league", "--seed", 1).refused("--seed 0")
