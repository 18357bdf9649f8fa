import pytest

from sevens.league import match


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A record file of eight four-player games."""
    path = tmp_path_factory.mktemp("recorded") / "games.jsonl"
    match(["smarty", "blocker", "outermost", "</script><b>=random"], 8, threads=1, record=path)
    return path
