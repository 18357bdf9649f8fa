import pytest

from sevens.agents import load
from sevens.league import match
from sevens.rules import Rules
from sevens.viewer.moments import legal_moves
from sevens.viewer.sitting import Sitting


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A record file of eight four-player games."""
    path = tmp_path_factory.mktemp("recorded") / "games.jsonl"
    match(["smarty", "blocker", "outermost", "</script><b>=random"], 8, threads=1, record=path)
    return path


@pytest.fixture(scope="session")
def with_passes(tmp_path_factory):
    """A record of one Shichinarabe game, in which seat 0 passes until it is out."""
    path, miser = tmp_path_factory.mktemp("recorded") / "passes.jsonl", load("miser")
    sitting = Sitting(
        [miser] * 3, rules=Rules.of("shichinarabe"), seed=2, adviser=miser, record=path
    )
    sitting.deal()
    while sitting.game.winner is None:
        sitting.play(legal_moves(sitting.game)[-1])
    assert sitting.game.places[0] == 4
    return path
