import numpy as np
import plain_rules
import pytest
from specimens import real_views

from sevens.agents import Views, load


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
