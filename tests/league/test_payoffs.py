from itertools import product

import numpy as np
import pytest

from sevens.league import match, payoffs
from sevens.rules import UserError

NAMES = ["blocker", "outermost", "random"]


@pytest.fixture(scope="module")
def won():
    return payoffs(NAMES, 9000, players=3, reward=lambda outcomes: outcomes.won * 1.0)


def test_every_line_up_gets_what_it_wins_in_a_match(won):
    assert len({entry.lineup for entry in won.entries}) == 10
    for entry in won.entries:
        pooled = {each.agent: each for each in match(entry.lineup, 9000).pooled}[entry.agent]
        width = pooled.high - pooled.low
        assert entry.mean == pytest.approx(pooled.win_rate, abs=1.2 * width)
        assert entry.high - entry.low == pytest.approx(width, rel=0.15, abs=4e-4)


def test_the_tables_hold_each_players_entry(won):
    means = {(entry.lineup, entry.agent): entry.mean for entry in won.entries}
    tables = won.tables
    for cell, player in product(product(range(3), repeat=3), range(3)):
        lineup = tuple(NAMES[member] for member in sorted(cell))
        assert tables[player][cell] == means[lineup, NAMES[cell[player]]]
    assert np.allclose(sum(tables), 1)


def test_alpha_rank_takes_the_tables(won):
    alpharank = pytest.importorskip("open_spiel.python.egt.alpharank")
    stationary = alpharank.compute(won.tables, alpha=5)[2]
    assert stationary.argmax() == 0


def test_the_seed_alone_decides_under_any_rules():
    options = {"players": 5, "rules": "shichinarabe", "ranks": 9}
    one, two = (payoffs(["miser", "miser", "random"], 50, threads=n, **options) for n in (1, 2))
    assert one == two and one.names == ("miser", "miser #2", "random")
    assert one.reward == "places" and "<table>" in one._repr_html_()


def test_faults_are_shown():
    with pytest.warns(UserWarning, match="not a card"):
        result = payoffs([lambda view: None, "smarty"], 6, players=3)
    assert list(result.fault_kinds) == ["<lambda>"]


@pytest.mark.parametrize(
    ("agents", "options", "cause"),
    [
        ([], {}, "at least one"),
        ({"a": "smarty"}, {}, "as a list"),
        (NAMES, {"players": 2}, "3 to 7"),
        (NAMES, {"reward": "wins"}, "mean 'win'"),
        (["smarty"] * 100, {"players": 7}, "line-ups"),
    ],
)
def test_a_mistake_is_named(agents, options, cause):
    with pytest.raises(UserError, match=cause):
        payoffs(agents, **options)
