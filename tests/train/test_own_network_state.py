from dataclasses import replace
from pathlib import Path

import numpy as np
import own_modules
import pytest

from sevens.agents import Policy, load
from sevens.rules import UserError
from sevens.train import train

pytestmark = pytest.mark.filterwarnings("ignore:.*will need your code")

PRETRAINED = """
from own_modules import Tempered
pretrained = Tempered(104)
"""
NEW_HEAD = """
import torch
def build(size):
    pretrained.layer = torch.nn.Linear(size, 53)
    return pretrained
"""


@pytest.mark.parametrize("name", ["Annealed", "Projected"])
def test_a_run_that_could_never_be_loaded_stops_at_its_first_update(name, tiny, tmp_path):
    with pytest.raises(UserError, match=f"{name} keeps state.*register_buffer"):
        train(replace(tiny, network=f"{own_modules.__file__}:{name}"), out=tmp_path)
    assert [file.stem for file in tmp_path.rglob("*.safetensors")] == ["checkpoint"]


def test_a_constant_beside_the_weights_is_no_obstacle(tiny, tmp_path):
    network = f"{own_modules.__file__}:tempered_nine"
    train(replace(tiny, network=network), out=tmp_path)
    assert load(f"{tmp_path},network={network}").module.module.turn == 9


@pytest.mark.parametrize("builder", ["net.py:build", "function", "Counting", "Late"])
def test_the_check_leaves_a_run_as_it_would_be(builder, tiny, tmp_path, monkeypatch):
    def weights(folder):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        Path("base.py").write_text(f"{PRETRAINED}# {folder}")
        Path("net.py").write_text(f"from base import pretrained{NEW_HEAD}")
        exec(PRETRAINED + NEW_HEAD, names := {})
        known = {"net.py:build": builder, "function": names["build"]}
        network = known.get(builder, f"{own_modules.__file__}:{builder}")
        return train(replace(tiny, network=network), out="run").weights

    checked = weights("checked")
    monkeypatch.setattr("sevens.train.runs.upkeep.check_restorable", lambda model: None)
    np.testing.assert_equal(checked, weights("unchecked"))


def test_two_policies_share_no_module_though_their_builder_returns_a_global(tmp_path):
    (tmp_path / "net.py").write_text(PRETRAINED + NEW_HEAD)
    saved = [Policy.from_module(own_modules.Tempered(104)) for _ in range(2)]
    files = [policy.save(tmp_path / f"{i}.safetensors") for i, policy in enumerate(saved)]
    loaded = [load(f"{file},network={tmp_path}/net.py:build") for file in files]
    np.testing.assert_equal([each.weights for each in loaded], [each.weights for each in saved])
