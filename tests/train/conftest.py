import pytest
import tomli_w

from sevens.train import Settings
from sevens.train.settings import as_stored, with_defaults


@pytest.fixture
def tiny():
    """Settings for a run of a few updates."""
    sizes = {"steps": 6000, "games": 64, "width": 8, "critic_width": 8, "batch_size": 256}
    watching = {"eval_games": 100, "evaluations": 2, "snapshots": 3}
    return with_defaults(Settings(), sizes | watching)


@pytest.fixture
def tiny_toml(tiny, tmp_path):
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(as_stored(tiny)))
    return tmp_path / "tiny.toml"


@pytest.fixture(autouse=True)
def no_curves(request, monkeypatch):
    """Drawing would take half of a tiny run, so only a test that is marked `draws` gets a curve."""
    if not request.node.get_closest_marker("draws"):
        monkeypatch.setattr("sevens.train.runs.upkeep.draw_run", lambda folder: None)
