"""Modules that torch allows, and that a policy must play, copy, store and export alike."""

import warnings

import numpy as np
import own_modules
import pytest
import torch
from specimens import real_views
from torch import nn

from sevens import nets
from sevens.agents import Policy, load
from sevens.envs import make_sb3_vec_env
from sevens.export import export
from sevens.rules import UserError


def alike(policy, *others):
    views = real_views(100)
    wanted = policy.probabilities(views)
    return all(np.allclose(each.probabilities(views), wanted, atol=1e-4) for each in others)


@pytest.mark.parametrize(
    ("name", "traces"),
    [
        ("Adapted", True),
        ("AdaptedSine", False),
        ("PartlyCompiled", True),
        ("Causal", False),
        ("Narrow", True),
        ("Casting", True),
        ("NarrowLogits", False),
        ("WithExtraState", True),
        ("WeightNormed", True),
    ],
)
def test_every_form_of_it_is_the_same_player(name, traces, tmp_path):
    module, views = getattr(own_modules, name)(104), real_views(100)
    seen = torch.from_numpy(views.observations()).to(next(module.parameters()).dtype)
    policy = Policy.from_module(module)
    module(seen).sum().backward()
    torch.optim.SGD(module.parameters(), lr=0.001).step()
    logits = module(seen).float().masked_fill(torch.from_numpy(views.action_masks() == 0), -1e9)
    assert np.allclose(policy.probabilities(views), logits.detach().softmax(1), atol=0.02)

    module(seen)  # As in the middle of training.
    with warnings.catch_warnings(record=True, action="always") as said:
        file = policy.save(tmp_path / "mine.safetensors")
    assert any("need your code" in str(each.message) for each in said) != traces
    named = load(f"{file},network={own_modules.__file__}:{name}")
    assert alike(
        policy, policy.snapshot(), named, named.snapshot(), *[load(file) for _ in range(traces)]
    )
    assert module.training
    pytest.importorskip("onnxruntime")
    export(policy, "onnx", tmp_path)  # It checks the model that it writes.


@pytest.mark.parametrize("make", [lambda: nn.Linear(104, 53), lambda: nets.make(width=4)])
def test_a_compiled_module_is_the_policy_of_its_original(make, tmp_path):
    module = make()
    policy = Policy.from_module(torch.compile(module, backend="eager"))
    stored = load(policy.save(tmp_path / "mine.safetensors"))
    assert stored.fingerprint() == Policy.from_module(module).fingerprint() is not None


def test_a_built_in_network_in_bfloat16_is_a_policy(tmp_path):
    module = nets.make(width=4).bfloat16()
    policy = Policy.from_module(module)
    assert module(torch.from_numpy(real_views(5).observations())).dtype == torch.bfloat16
    assert policy.architecture.kind == "symmetric"
    assert alike(policy, load(policy.save(tmp_path / "mine.safetensors")))


def test_a_built_in_network_that_was_changed_is_played_as_it_is_or_refused(tmp_path):
    module = nets.make("mlp", width=4)
    before = Policy.from_module(module)
    plain = before.snapshot()
    module.module[0].register_forward_hook(lambda layer, inputs, outputs: -9 * outputs)
    assert not alike(Policy.from_module(module), plain)
    with pytest.raises(UserError, match="was changed"):
        before.save(tmp_path / "mine.safetensors")
    module = nets.make(width=4)
    nn.utils.parametrizations.weight_norm(module.head)
    with pytest.raises(UserError, match="was replaced"):
        Policy.from_module(module)


@pytest.mark.filterwarnings("ignore:.*will need your code")
def test_extra_state_that_no_file_can_hold_is_refused_by_name(tmp_path):
    module = own_modules.WithExtraState(104)
    module.state["hook"] = lambda: 0
    with pytest.raises(UserError, match="get_extra_state"):
        Policy.from_module(module).save(tmp_path / "mine.safetensors")


def test_a_lookup_opponent_follows_its_module():
    def tables_after_a_turn(env):
        env.seed(0)
        env.reset()
        return env.step(env.action_masks().argmax(axis=1))[0]

    policy = load("swift")
    env = make_sb3_vec_env(32, opponents=policy)
    before = tables_after_a_turn(env)
    policy.module.score.weight.data *= -1
    after = tables_after_a_turn(env)
    assert (after != before).any()
    assert (after == tables_after_a_turn(make_sb3_vec_env(32, opponents=policy))).all()


def test_code_that_builds_another_player_from_the_weights_is_refused(tmp_path):
    policy = Policy.from_module(own_modules.Tempered(104, turn=9.0))
    with pytest.warns(UserWarning, match="will need your code"):
        file = policy.save(tmp_path / "policy.safetensors")
    with pytest.raises(UserError, match="does not play as the module that was saved"):
        load(f"{file},network={own_modules.__file__}:Tempered")
    assert alike(policy, load(f"{file},network={own_modules.__file__}:tempered_nine"))
    with pytest.warns(UserWarning, match="will need your code"):
        copy = load(f"{file},network={own_modules.__file__}:tempered_nine").save(tmp_path / "copy")
    with pytest.raises(UserError, match="does not play as the module that was saved"):
        load(f"{copy},network={own_modules.__file__}:Tempered")


@pytest.mark.filterwarnings("ignore:.*will need your code")
def test_a_module_with_chance_in_it_loads_with_its_own_code(tmp_path):
    for seed in range(20):
        torch.manual_seed(seed)
        policy = Policy.from_module(own_modules.Restless(104))
        loaded = load(f"{policy.save(tmp_path / 'policy')},network={own_modules.__file__}:Restless")
        np.testing.assert_equal(loaded.weights, policy.weights)


@pytest.mark.filterwarnings("ignore:.*will need your code")
def test_a_module_for_one_table_size_is_saved_and_loaded(tmp_path):
    policy = Policy.from_module(own_modules.ForFour(0), "history")
    loaded = load(f"{policy.save(tmp_path / 'policy')},network={own_modules.__file__}:ForFour")
    np.testing.assert_equal(loaded.weights, policy.weights)


@pytest.mark.filterwarnings("ignore:.*will need your code")
def test_state_beside_the_weights_is_asked_for_and_never_silently_reset(tmp_path):
    named = f",network={own_modules.__file__}:Tempered"
    policy = load(f"{Policy.from_module(own_modules.Tempered(104)).save(tmp_path / 'a')}{named}")
    policy.module.module.turn = 9.0  # As a module may anneal it in training.
    file = policy.save(tmp_path / "b")
    with pytest.raises(UserError, match="state outside its state_dict"):
        load(f"{file}{named}")
    assert alike(policy, load(f"{file},network={own_modules.__file__}:tempered_nine"))


def test_an_export_does_not_replace_a_policy_that_was_saved_under_its_name(tmp_path):
    load("swift").save(tmp_path / "bot.cpp")
    with pytest.raises(UserError, match="another command's"):
        export("swift", "cpp", tmp_path)
