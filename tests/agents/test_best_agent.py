import pytest

from sevens.agents.shipped import best_agent
from sevens.league import compare
from sevens.rules import Rules
from sevens.rules.view_batch import Knowledge


def test_the_best_agent_needs_no_more_than_it_will_be_shown():
    assert best_agent(Rules(), Knowledge.POSITION).name == "champion"
    assert best_agent(Rules(opening="any"), compiled=True).name == "swift"
    assert best_agent(Rules.of("shichinarabe")).name == "champion-shichinarabe"
    assert best_agent(Rules(passes=2), Knowledge.POSITION).name == "miser"


@pytest.mark.parametrize(
    ("rules", "players"),
    [
        (Rules(finish="places"), 4),
        (Rules(passes=9), 7),
        (Rules.of("cinquillo"), 4),
        (Rules.of("shichinarabe", suits=3, ranks=7), 3),
        (Rules.of("shichinarabe", suits=3, ranks=7), 5),
    ],
)
def test_the_best_agent_is_no_weaker_than_a_heuristic(rules, players):
    best = best_agent(rules, players=players)
    for rival in ("blocker", "smarty", "outermost", "miser"):
        found = compare(best, rival, players=players, games=8000, rules=rules)
        assert found.verdict != "worse", rival
