import numpy as np
import plain_rules
import pytest
from specimens import real_views

from sevens.agents import Views, load
from sevens.league import match
from sevens.rules import Rules


@pytest.mark.parametrize("name", ["smarty", "outermost", "blocker"])
def test_a_compiled_heuristic_lays_what_its_description_says(name):
    views = real_views(3000)
    described = [getattr(plain_rules, name)(view) for view in views]
    assert [plain_rules.DECK[card] for card in load(name).act(views)] == described


@pytest.mark.parametrize(
    ("name", "shares"), [("random", [0.25] * 4), ("dummy", [0.125, 0.25, 0.25, 0.375])]
)
def test_the_chance_players_keep_their_odds(name, shares):
    rows = real_views(200).rows
    rows = rows[np.bitwise_count(rows["playable"]) == 4][:1].repeat(40_000)
    rows["luck"] = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, len(rows))
    _, counts = np.unique(load(name).act(Views(rows)), return_counts=True)
    assert counts / len(rows) == pytest.approx(shares, abs=0.01)
    stated = load(name).probabilities(Views(rows[:1]))[0]
    assert stated[stated > 0].tolist() == shares


@pytest.mark.parametrize("rules", ["contest", "shichinarabe", Rules(passes=9)], ids=str)
def test_miser_passes_as_its_description_says(rules):
    views = real_views(2000, rules=rules)
    described = [plain_rules.miser(view) for view in views]
    assert [[*plain_rules.DECK, None][action] for action in load("miser").act(views)] == described
    assert (None in described) == (rules != "contest")


@pytest.mark.parametrize(
    ("one", "among", "percents"),
    [
        ("random", "smarty", {3: 8.2, 4: 10.6}),
        ("smarty", "random", {3: 72.8, 4: 50.8}),
        ("blocker", "smarty", {3: 37.5, 4: 27.0}),
        ("miser", "blocker", {3: 59.7, 4: 47.2}),
    ],
)
def test_shichinarabe_gives_the_figures_of_a_separate_implementation(one, among, percents):
    for players, percent in percents.items():
        result = match([one] + [among] * (players - 1), 300_000, rules="shichinarabe")
        assert 100 * result.players[0].win_rate == pytest.approx(percent, abs=0.4)
