"""Wrong inputs to a policy, and files that lie."""

import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from specimens import SAMPLES, real_views

from sevens.agents import load
from sevens.export import export
from sevens.league import match
from sevens.rules import UserError

NET = """
from torch import nn

class Net(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.linear = nn.Linear(size, 53)

    def forward(self, seen):
        return self.linear(seen).sin()
"""


def rewritten(sample, path, tensors=None, header=None, **architecture):
    """A copy of a sample policy with other tensors or another header, and a true checksum."""
    with safetensors.safe_open(SAMPLES / f"{sample}.safetensors", "np") as file:
        description = json.loads(file.metadata()["sevens"])
    tensors = tensors or safetensors.numpy.load_file(SAMPLES / f"{sample}.safetensors")
    data = b"".join(tensors[name].tobytes() for name in sorted(tensors))
    description["sha256"] = hashlib.sha256(data).hexdigest()
    description["architecture"] |= architecture
    safetensors.numpy.save_file(tensors, path, {"sevens": header or json.dumps(description)})
    return path


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda seen, masks: (seen, masks[:, ::-1]), id="another mask"),
        pytest.param(lambda seen, masks: (seen * np.nan, masks), id="NaN"),
        pytest.param(lambda seen, masks: (seen - seen.mean(), masks), id="normalised"),
        pytest.param(lambda seen, masks: (seen / 2, masks), id="scaled"),
    ],
)
def test_predict_refuses_what_no_environment_gives(spoil):
    views = real_views(64)
    with pytest.raises(UserError):
        load("champion").predict(*spoil(views.observations(), views.action_masks()))


def test_a_sampled_prediction_repeats_under_a_seed():
    policy, views = load("champion,sample"), real_views(300)
    first, again, other = (
        policy.predict(views.observations(), views.action_masks(), seed=seed) for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()


def test_a_custom_networks_code_is_part_of_its_fingerprint(tmp_path):
    weights = {
        "module.linear.weight": np.ones((53, 104), "f"),
        "module.linear.bias": np.ones(53, "f"),
    }
    file = rewritten("policy-v1/mlp", tmp_path / "own.safetensors", weights, kind="custom")

    def loaded(source):
        (tmp_path / "net.py").write_text(source)
        return load(f"{file},network={tmp_path}/net.py:Net")

    first, same, edited = loaded(NET), loaded(NET), loaded(NET.replace("sin", "cos"))
    assert first.fingerprint() == same.fingerprint() != edited.fingerprint()


@pytest.mark.parametrize("hidden", [[2000], [10**9], [-1], [1.5], [], [4, 4], "wide"])
def test_a_header_that_lies_about_the_shape_builds_nothing(hidden, tmp_path, monkeypatch):
    file = rewritten("policy-v1/symmetric", tmp_path / "lie.safetensors", hidden=hidden)
    monkeypatch.setattr(torch.nn.Module, "__init__", lambda _: pytest.fail("a module was built"))
    with pytest.raises(UserError, match=r"lie\.safetensors"):
        load(file)


@pytest.mark.parametrize(
    "operations",
    [
        [{"name": "system", "operands": [0]}],
        [{"name": "linear", "operands": [5]}],
        [{"name": "linear", "operands": [0], "weights": ["3.weight"]}],
        [{"name": "slice", "operands": [0], "numbers": [100, 153]}],
        [{"name": "join", "operands": [n, n]} for n in range(40)],
        [{"name": "relu", "operands": [n]} for n in range(10_000)],
        [],
    ],
)
def test_a_recipe_that_does_not_work_out_is_refused(operations, tmp_path):
    tensors = safetensors.numpy.load_file(SAMPLES / "policy-v2/traced.safetensors")
    recipe = {
        "operations": [{"weights": [], "numbers": []} | each for each in operations],
        "weights": [[name.removeprefix("module."), array.shape] for name, array in tensors.items()],
    }
    with pytest.raises(UserError):
        load(rewritten("policy-v2/traced", tmp_path / "lie.safetensors", recipe=recipe))


def test_a_nested_header_and_weights_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(UserError, match="damaged"):
        load(rewritten("policy-v1/mlp", tmp_path / "deep.safetensors", header="[" * 100_000))
    tensors = safetensors.numpy.load_file(SAMPLES / "policy-v1/mlp.safetensors")
    tensors = {name: array * np.nan for name, array in tensors.items()}
    with pytest.raises(UserError, match="finite"):
        load(rewritten("policy-v1/mlp", tmp_path / "nan.safetensors", tensors))


def test_a_zip_is_not_unpacked_past_the_limits(sevens):
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("data", b" " * 40_000_000)
    with zipfile.ZipFile("deep.zip", "w") as archive:
        archive.writestr("data", "[" * 100_000)
    assert sevens("import", "deep.zip").refused("damaged")
    assert sevens("import", "bomb.zip").refused("limit", "40,000,000")


def test_loading_and_exporting_leave_torchs_generator_alone(tmp_path):
    before = torch.get_rng_state()
    policy = load("champion")
    export(policy, "python", tmp_path)
    assert policy.network.arm.weight.shape == (256, 64)
    assert torch.equal(torch.get_rng_state(), before)


def test_training_uses_no_operation_that_apple_gpus_lack():
    policy, views = load(SAMPLES / "policy-v1/symmetric-history.safetensors"), real_views(20)
    actions, inputs = torch.from_numpy(policy.scores(views)[0]), policy.network.prepare(views)
    called = set()

    class Noting(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            called.add(function.__name__)
            return function(*arguments, **(options or {}))

    with Noting():
        policy.network.scores(inputs, actions)
    assert "addmm" in called and not called & {"take", "put_"}


def test_a_policy_plays_only_under_rules_that_it_can_read(sevens):
    passing = str(SAMPLES / "policy-v2/shichinarabe.safetensors")
    for name, rules, reason in [
        ("champion", {"rules": "shichinarabe"}, "never learnt to score a pass"),
        ("champion", {"finish": "places"}, "hand sizes"),
        (passing, {}, "hand sizes"),
    ]:
        with pytest.raises(UserError, match=reason):
            match([name, "smarty", "smarty"], 3, **rules)
    assert match([passing, "smarty", "smarty"], 3, passes=1).games == 3
    assert match(["champion", "smarty", "smarty"], 3, opening="all").games == 3
    assert sevens("export", passing, "--out", "out").refused("input.txt", "passes left")
    assert not Path("out").exists()
