import json
import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from specimens import SAMPLES

from sevens.agents import Agent, load
from sevens.analysis import analyse, analysing
from sevens.analysis.vocabulary import Moves, cases, contrasts
from sevens.league import match
from sevens.rules import PASS, UserError
from sevens.rules.cards import ACES, SEVENS, action_index, deck_of, mask_of

HEARTS = 0x1FFF << 26


class Planted(Agent):
    """`blocker`, choosing among the `wanted` cards whenever one of them is playable."""

    def __init__(self, wanted):
        self.name, self.wanted, self.blocker, self.asked = "planted", wanted, load("blocker"), 0

    def act(self, views):
        self.asked += len(views)
        narrowed = views[np.arange(len(views))]
        playable = narrowed.rows["playable"]
        wanted = playable & self.wanted
        narrowed.rows["playable"] = np.where(wanted, wanted, playable)
        return self.blocker.act(narrowed)


@pytest.mark.parametrize(
    ("first", "second", "among", "players", "rules"),
    [
        ("blocker", "smarty", "smarty", 4, "contest"),
        ("random", "outermost", "dummy", 7, "contest"),
        ("miser", "random", "blocker", 3, "shichinarabe"),
        ("smarty", "miser", "miser", 5, "shichinarabe"),
    ],
)
def test_the_worths_add_up_to_the_gap_that_match_measures(first, second, among, players, rules):
    found = analyse(first, second, among=among, players=players, games=3000, rules=rules, seed=3)
    one, other = (
        match([agent] + [among] * (players - 1), 3000, rules=rules, seed=3).players[0]
        for agent in (first, second)
    )
    assert asdict(found.first_rate).items() <= asdict(one).items()
    assert asdict(found.second_rate).items() <= asdict(other).items()
    assert found.gap == pytest.approx(one.win_rate - other.win_rate)
    assert sum(habit.worth for habit in found.habits) == pytest.approx(found.gap)
    assert sum(habit.share for habit in found.habits) == pytest.approx(1)
    for habit in found.habits:
        assert habit.low < habit.worth < habit.high
        assert sum(case.count for case in habit.cases) == habit.count
        assert sum(case.worth for case in habit.cases) == pytest.approx(habit.worth)


def test_intervals_are_as_wide_as_the_worths_vary_between_seeds():
    planted = Planted(SEVENS)
    habits = [analyse(planted, "blocker", games=200, seed=seed).habits[0] for seed in range(40)]
    reach = np.mean([habit.high - habit.worth for habit in habits])
    assert 0.8 < reach / (1.96 * np.std([habit.worth for habit in habits], ddof=1)) < 1.35


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        (SEVENS, "is quick to lay a seven"),
        (~SEVENS, "holds back a seven with its own cards behind it"),  # `blocker` holds the rest.
        (ACES | ACES << 12, "is quick to lay an ace or king"),
        (~(SEVENS >> 1), "holds back a six"),
        (~HEARTS, "holds back a heart"),
    ],
)
def test_a_habit_planted_in_blocker_is_found_and_nothing_else(wanted, words):
    planted = Planted(wanted)
    found = analyse(planted, "blocker", games=8000, threads=1)
    (habit,) = found.habits
    assert (habit.words, habit.share, habit.worth) == (words, 1, found.gap)
    assert planted.asked == found.choices
    assert len(habit.examples) == 3
    for example in habit.examples:
        assert mask_of([example.first]) & wanted and not mask_of([example.second]) & wanted
        assert {example.first, example.second} <= set(example.playable) <= set(example.hand)
        assert len(example.hand) + len(example.table) + sum(example.hand_sizes) == 52


def test_how_often_each_agent_does_it_is_counted_over_the_chances_to():
    class Sometimes(Planted):
        def act(self, views):
            able = (views.rows["playable"] & SEVENS != 0) & (views.rows["playable"] & ~SEVENS != 0)
            keen = np.bitwise_count(views.rows["table"]) % 4 == 0
            plain = self.blocker.act(views)
            moves = np.where(keen, super().act(views), plain)
            counts[:] += [able.sum(), *((each[able] % 13 == 6).sum() for each in (moves, plain))]
            return moves

    counts = np.zeros(3)
    (habit,) = analyse(Sometimes(SEVENS), "blocker", games=4000, threads=1).habits
    assert [habit.first_does, habit.second_does] == pytest.approx(counts[1:] / counts[0])
    assert habit.words.endswith("is quick to lay a seven") and habit.words[:2] != "is"


class Follower(Agent):
    """A base agent that always does as some rows say, the first row first."""

    def __init__(self, base, rows):
        sides = [side for each in contrasts() for side in (each, each.turned())]
        plain = [row.words.rpartition(": ")[2].replace("usually ", "") for row in rows]
        self.base = load(base)
        self.rules = [next(side for side in sides if side.words == words) for words in plain]

    def act(self, views):
        moves, (rows, actions) = self.base.act(views), np.nonzero(views.action_masks())
        position = views.rows["hand"][rows], views.rows["table"][rows]
        others, planned = Moves(actions, *position), Moves(moves[rows], *position)
        for rule in reversed(self.rules):
            fits = rule.fits(others, planned) & (actions != moves[rows])
            moves[rows[fits]] = actions[fits]
        return moves


@pytest.mark.parametrize(
    ("first", "second"), [("champion", "blocker"), ("blocker", "smarty"), ("champion", "smarty")]
)
def test_a_bot_that_follows_the_rows_that_are_no_exceptions_is_not_ruined(first, second):
    def wins(rows):
        table = [Follower(second, rows), *[second] * 3]
        return match(table, 2000, threads=1).players[0].win_rate

    found = analyse(first, second, games=2000).habits
    rows = [habit for habit in found if habit.first_does is not None]
    usual = [row for row in rows if not row.exception]
    assert usual or second == "blocker"
    assert min(map(wins, [usual, *([row] for row in usual)])) > 0.22
    for row in rows:
        assert row.exception == row.words.startswith(("as an exception", "not as a rule"))
    if second == "blocker":
        assert wins([row for row in rows if row.exception]) < 0.2


def test_in_a_small_deck_nothing_lies_behind_the_last_card_of_an_arm():
    hand, table = np.full(2, mask_of(["5D", "8D", "TD"])), np.full(2, mask_of(["6D", "7D"]))
    moves = Moves(np.array([*map(action_index, ("5D", "8D"))]), hand, table, deck_of(2, 6))
    assert (moves.others.tolist(), moves.is_end.tolist()) == ([0, 1], [True, False])
    assert moves.own_end.tolist() == [False, True]
    found = analyse("outermost", "blocker", games=3000, players=3, suits=2, ranks=6)
    said = " ".join(each.words for habit in found.habits for each in (habit, *habit.cases))
    assert "end card" in said and "king" not in said


def test_no_copy_of_a_bot_is_shown_two_hands_of_a_deal(tmp_path):
    (tmp_path / "spy.py").write_text(
        "held = set()\n"
        "def bot(view):\n"
        "    held.update(view.hand)\n"
        "    return view.playable[0] if len(held) <= 13 else None\n"
    )
    spy = f"{tmp_path}/spy.py:bot"
    assert analyse(spy, "smarty", games=4).faults == analyse("smarty", spy, games=4).faults == {}


def test_a_second_analysis_may_not_take_a_folder_that_one_is_using(tmp_path):
    def meanwhile(_):
        with pytest.raises(UserError, match="Another process"):
            analyse("random", "smarty", games=4, out=tmp_path)

    analyse("blocker", "smarty", games=4, out=tmp_path, progress=meanwhile)
    assert json.loads((tmp_path / "analysis.json").read_text())["first"] == "blocker"


def test_the_one_habit_of_miser_is_found_from_either_side():
    card = "a card with nothing of its own behind it"
    (habit,) = analyse("miser", "blocker", games=1000, rules="shichinarabe").habits
    assert habit.words.endswith(f": passes to keep {card}") and habit.low > 0.15
    assert all(example.first == "pass" and example.passes_left >= 2 for example in habit.examples)
    (habit,) = analyse("blocker", "miser", games=1000, rules="shichinarabe").habits
    assert habit.words.endswith(f"lays {card} instead of passing") and habit.high < 0


def test_moves_are_read_as_a_player_would():
    hand = mask_of(["8H", "9H", "QH", "7S", "AS", "8S", "6C"])
    actions = np.array([action_index(move) for move in ("8H", "7S", "6C", "pass")])
    moves = Moves(actions, np.full(4, hand), np.full(4, mask_of(["7H", "7C", "2C"])))
    assert moves.own.tolist() == [2, 2, 0, 0]
    assert moves.others.tolist() == [3, 10, 4, 0]
    assert moves.gaps.tolist() == [2, 5, 0, 0]
    assert moves.opens.tolist() == [False, True, True, False]
    assert moves.own_end.tolist() == [False, True, False, False]


def test_every_pair_of_moves_is_exactly_one_case():
    first, second = np.nonzero(1 - np.eye(PASS + 1))
    hands, tables = np.random.default_rng(0).integers(1 << 52, size=(2, len(first)))
    found = cases(Moves(first, hands, tables & ~hands), Moves(second, hands, tables & ~hands))
    assert (sum(found.values()) == 1).all()


def test_disagreements_after_the_sample_are_counted_whatever_the_threads(monkeypatch):
    monkeypatch.setattr(analysing, "SAMPLE", 100)
    one, two = (analyse(Planted(SEVENS), "smarty", games=2000, threads=n) for n in (1, 2))
    assert one == two
    assert sum(habit.count for habit in one.habits) == one.disagreements > 1000
    assert one.gap == pytest.approx(one.first_rate.win_rate - one.second_rate.win_rate)


def test_an_agent_does_not_differ_from_itself(tmp_path):
    found = analyse("random", "random", games=40, out=tmp_path)
    assert (found.habits, found.gap, found.low, found.high) == ((), 0, 0, 0)
    assert "same move in every position" in (tmp_path / "analysis.html").read_text("utf-8")


def test_a_failing_agent_is_priced_by_the_cards_laid_for_it():
    with pytest.warns(UserWarning):
        found = analyse(lambda view: None, "random", games=40)
    assert found.faults == {found.first: found.choices}
    assert found.disagreements == 0  # A fault lays the card that `random` would.


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"games": 0}, "number of games"),
        ({"players": 8}, "3 to 7"),
        ({"players": [3, 4]}, "one table size"),
        ({"among": "champion", "passes": 2}, "champion"),
        ({"seed": "x"}, "seed"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(tmp_path, options, words):
    with pytest.raises(UserError, match=words):
        analyse("smarty", "blocker", out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_command_prints_what_it_stores_and_overwrites_nothing(sevens):
    line = "analyse miser smarty --among blocker --players 3 --passes 2 --games 1 --seed 5 --out a"
    printed = json.loads(sevens(*line.split(), "--json").out)
    assert json.loads(Path("a/analysis.json").read_text()) == {"version": 2} | printed
    assert (printed["among"], printed["games"], printed["rules"]["passes"]) == ("blocker", 3, 2)
    assert printed["habits"][0].keys() >= {"words", "share", "worth", "low", "high"}
    assert math.isfinite(printed["low"])
    assert sevens(*line.split()).refused("not empty", "--out")
    ran = sevens("analyse", "blocker", "smarty", "--games", 400)
    assert "all together" in ran.out and str(Path("runs/analysis/analysis.html")) in ran.out


def test_habits_stand_in_the_order_in_which_they_take_their_disagreements(monkeypatch):
    chosen = []
    choose = analysing.choose_habits
    monkeypatch.setattr(analysing, "choose_habits", lambda *a: chosen.extend(choose(*a)) or chosen)
    *habits, rest = analyse("blocker", "smarty", games=2000).habits
    for habit, contrast in zip(habits, chosen, strict=True):
        assert habit.words.replace("usually ", "").endswith(contrast.words)
    assert rest.words == "differs in other ways"


@pytest.mark.parametrize("version", [1, 2])
def test_the_json_file_keeps_every_key_of_each_version(tmp_path, version):
    def keys(value):
        if isinstance(value, dict):
            return {(key, *path) for key, inner in value.items() for path in {(), *keys(inner)}}
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    analyse("miser", "blocker", games=8, rules="shichinarabe", out=tmp_path)
    sample = keys(json.loads((SAMPLES / f"analysis-v{version}.json").read_text()))
    assert ("habits", "examples", "hand") in sample
    assert sample <= keys(json.loads((tmp_path / "analysis.json").read_text()))
