from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from sevens.league import compare
from sevens.league.comparisons import decide
from sevens.rules import read_records


def verdicts(difference, margin, error, trials=200):
    """Simulated tests with a known difference, which look at the deals as they come."""
    odds = np.array([0, 0, 0.03, 0.2 - 2 * difference, 0.54, 0.2 + 2 * difference, 0.03, 0, 0])
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(trials):
        counts = np.zeros(9, np.int64)
        while (verdict := decide(counts, margin, error)) == "undecided":
            counts += rng.multinomial(16 + counts.sum() // 10, odds)
        found[verdict] += 1 / trials
    return found


@pytest.mark.parametrize("error", [0.05, 0.3])
@pytest.mark.parametrize(("truth", "right"), [(0, "equal"), (0.01, "better"), (-0.01, "worse")])
def test_wrong_verdicts_are_no_more_common_than_stated(truth, right, error):
    assert verdicts(truth, 0.01, error)[right] >= 1 - error


def test_a_clear_gap_is_found_in_few_games():
    result = compare("smarty", "random")
    assert (result.verdict, result.games < 1000) == ("better", True)
    assert 0 < result.low < 0.507 - 0.105 < result.high
    assert compare("random", "smarty").verdict == "worse"


def test_an_agent_equals_itself():
    result = compare("smarty", "smarty", margin=0.02)
    assert (result.verdict, result.difference) == ("equal", 0)
    assert -0.02 < result.low < 0 < result.high < 0.02


def test_it_admits_when_the_games_ran_out():
    result = compare("blocker", "smarty", games=20)
    assert (result.verdict, result.games) == ("undecided", 24)
    assert result.low < 0 < result.high


def test_both_agents_play_every_seat_of_the_same_deals_among_the_same_opponents(tmp_path):
    compare("blocker", "smarty", against="dummy", players=5, games=50, record=tmp_path / "games")
    seen = Counter((r.game.deal, r.agents) for r in read_records(tmp_path / "games"))
    assert len({deal for deal, _ in seen}) == 5
    assert len({table for _, table in seen}) == 10
    assert len(seen) == 50
    assert all(table.count("dummy") == 4 for _, table in seen)


def test_the_seed_alone_decides_the_result():
    one, three = (replace(compare("blocker", "smarty", threads=n), seconds=0) for n in (1, 3))
    assert one == three
