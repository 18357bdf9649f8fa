import csv
import json
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

import pytest
from specimens import SAMPLES

from sevens.league import compare, league, match, payoffs
from sevens.rules import Rules, UserError, read_records

THREE = ["miser", "blocker", "random"]
SHICHINARABE = {"opening": "all", "passes": 3, "finish": "places"}
DECK = {"suits": 4, "ranks": 13}


def mean_places(records):
    places = defaultdict(list)
    for record in records:
        for agent, place in zip(record.agents, record.game.places, strict=True):
            places[agent].append(place)
    return pytest.approx({agent: mean(each) for agent, each in places.items()})


@pytest.mark.parametrize(
    ("one", "others", "figures"),
    [
        ("random", "smarty", (8.2, 10.6)),
        ("smarty", "random", (72.8, 50.8)),
        ("blocker", "smarty", (37.5, 27.0)),
        ("miser", "blocker", (59.7, 47.2)),
    ],
)
def test_shichinarabe_reproduces_a_separate_implementations_figures(one, others, figures):
    results = (match([one] + [others] * n, 150_000, rules="shichinarabe") for n in (2, 3))
    assert [100 * r.players[0].win_rate for r in results] == pytest.approx(figures, abs=0.4)


def test_a_matchs_mean_places_can_be_counted_from_its_record(tmp_path):
    result = match([*THREE, "random"], 200, rules="shichinarabe", passes=2, record=tmp_path / "r")
    records = list(read_records(tmp_path / "r"))
    assert (
        {record.game.rules for record in records} == {result.rules} == {Rules("all", 2, "places")}
    )
    assert {player.agent: player.mean_place for player in result.pooled} == mean_places(records)


def test_there_is_no_mean_place_unless_places_are_played():
    assert match(THREE, 30, passes=3).players[0].mean_place is None
    assert match(THREE, 30, rules="shichinarabe", passes=None).rules == Rules("all", None, "places")


def test_a_comparisons_mean_places_are_those_of_each_agent_alone(tmp_path):
    result = compare(*THREE[:2], finish="places", passes=1, games=80, record=tmp_path / "r")
    alone = defaultdict(list)
    for record in read_records(tmp_path / "r"):
        agent = min(record.agents, key=record.agents.count)
        alone[agent].append(record.game.places[record.agents.index(agent)])
    assert [s.mean_place for s in result.sides] == pytest.approx(
        [mean(alone[a]) for a in THREE[:2]]
    )


def test_a_leagues_mean_places_are_counted_stored_and_reported(tmp_path):
    def play(**more):
        return league(THREE, 420, players=(3, 4), rules="shichinarabe", out=tmp_path / "l", **more)

    result = play(record=tmp_path / "r")
    records = list(read_records(tmp_path / "r"))[: result.games]
    assert {row.agent: row.mean_place for row in result.standings} == mean_places(records)
    for size in result.by_size:
        games = (record for record in records if record.game.players == size.players)
        assert {row.agent: row.mean_place for row in size.agents} == mean_places(games)
    assert replace(play(), seconds=0) == replace(result, seconds=0, new_games=0)
    rows = csv.DictReader((tmp_path / "l" / "standings.csv").read_text().splitlines())
    assert {row["agent"]: float(row["mean_place"]) for row in rows} == mean_places(records)
    assert f"{result.standings[0].mean_place:.3f}" in (tmp_path / "l" / "report.html").read_text()


def test_a_league_stored_in_version_2_continues_under_its_rules_alone(tmp_path):
    shutil.copytree(SAMPLES / "league-v2", tmp_path, dirs_exist_ok=True)
    stored = json.loads((tmp_path / "results.json").read_text())
    with pytest.raises(UserError, match="opening='all' passes=3 finish='places'"):
        league(THREE[:2], 160, out=tmp_path)
    result = league(THREE[:2], 160, out=tmp_path, rules="shichinarabe")
    assert (stored["version"], stored["rules"], result.new_games) == (2, SHICHINARABE, 0)
    assert [s.mean_place for s in result.standings] == [
        s["mean_place"] for s in stored["standings"]
    ]


def test_a_league_stored_in_version_3_continues_on_its_deck_alone(tmp_path):
    shutil.copytree(SAMPLES / "league-v3", tmp_path, dirs_exist_ok=True)
    stored = json.loads((tmp_path / "results.json").read_text())
    agents = [f"{tmp_path}/bot.py:lowest", "blocker"]
    with pytest.raises(UserError, match="suits=2 ranks=9"):
        league(agents, 160, out=tmp_path)
    result = league(agents, 160, out=tmp_path, suits=2, ranks=9)
    assert (stored["version"], result.new_games) == (3, 0)
    assert [s.win_rate for s in result.standings] == [s["win_rate"] for s in stored["standings"]]


@pytest.mark.parametrize(
    "line",
    [
        ["match", "sleuth,redeals=20", "search,redeals=20", "random", "--games", 30],
        ["league", *THREE, "--games", 30],
        ["compare", *THREE[:2], "--games", 30],
        ["contest", *THREE, "dummy", "--repeats", 3],
    ],
    ids=lambda line: line[0],
)
def test_commands_play_a_small_deck_and_refuse_one_too_small_for_the_table(sevens, line):
    found = json.loads(sevens(*line, "--suits", 2, "--ranks", 6, "--passes", 1, "--json").out)
    assert (found["rules"]["suits"], found["rules"]["ranks"]) == (2, 6)
    assert '"fault_kinds": {"' not in json.dumps(found)
    assert sevens(*line, "--suits", 1, "--ranks", 5).refused("A deck of 5 cards")
    assert not Path("runs/league-2").exists()


def test_a_league_stored_in_version_1_has_the_contests_rules(sevens):
    shutil.copytree(SAMPLES / "league-v1", "old")
    line = ("league", "smarty", "random", "--games", 160, "--out", "old", "--passes")
    assert sevens(*line, 3).refused("--passes none")
    assert json.loads(sevens(*line, "none", "--json").out)["new_games"] == 0


@pytest.mark.parametrize(
    "line",
    [
        ["match", *THREE, "--games", 30],
        ["league", *THREE, "--games", 30],
        ["compare", *THREE[:2], "--games", 30],
        ["contest", *THREE, "--repeats", 3],
    ],
    ids=lambda line: line[0],
)
def test_commands_take_the_rules_and_show_places_where_they_are_played(sevens, line):
    shown = sevens(*line, "--rules", "shichinarabe").out
    assert "Mean place" in shown
    assert "Rules: shichinarabe." in shown
    assert "Mean place" not in sevens(*line, "--passes", 2).out
    flags = [word for option, value in SHICHINARABE.items() for word in (f"--{option}", value)]
    assert json.loads(sevens(*line, *flags, "--json").out)["rules"] == SHICHINARABE | DECK


def test_a_contests_mean_places_average_to_the_middle(sevens):
    ran = sevens("contest", *THREE, "--rules", "shichinarabe", "--json")
    places = {row["agent"]: row["mean_place"] for row in json.loads(ran.out)["standings"]}
    assert mean(places.values()) == pytest.approx(2)
    assert places["blocker"] < places["random"]


def test_the_study_takes_another_opening_but_no_other_rule(sevens):
    usual, other = (
        json.loads(sevens("study", "--games", 400, "--opening", opening, "--json").out)
        for opening in ("7D", "any")
    )
    assert usual["figures"] != other["figures"]
    assert "any seven opens" in other["assumptions"][0]
    assert sevens("study", "--rules", "shichinarabe").refused("forced play")


@pytest.mark.needs("sh")
def test_a_program_is_refused_under_rules_that_it_cannot_be_told(sevens):
    Path("bot").mkdir()
    Path("bot/bot.toml").write_text('run = ["sh", "-c", "exit 0"]')
    assert sevens("league", "bot", "smarty", "--rules", "shichinarabe").refused("input.txt")
    assert not Path("runs").exists()


def test_the_default_table_is_as_large_as_a_small_deck_allows(sevens):
    deck = {"suits": 2, "ranks": 3}
    assert payoffs(["random"], 6, **deck).players == 3
    assert league(["random", "smarty"], 6, **deck).by_size[0].players == 3
    assert sevens("compare", "random", "smarty", "--games=6", "--suits=2", "--ranks=3").status == 0
