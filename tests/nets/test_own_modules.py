"""From a torch module to a policy, a file and an export."""

import copy
import pickle

import numpy as np
import own_modules
import pytest
import torch
from own_modules import Changed, Everything, Mixed, Recurrent
from specimens import SAMPLES, real_views, takes_view
from torch import nn

from sevens import nets
from sevens.agents import Policy, load
from sevens.agents.agent import in_loop, needs
from sevens.agents.policy_file import write_policy
from sevens.export import export
from sevens.league import match
from sevens.nets.kinds.architecture import Architecture
from sevens.nets.kinds.custom import Custom
from sevens.nets.kinds.registry import KINDS
from sevens.rules import Rules, UserError


@pytest.fixture(autouse=True)
def _seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def own_logits(module, views, view="contest"):
    """The module's logits out of training, with -inf for the illegal actions."""
    with torch.no_grad():
        logits = copy.deepcopy(module).eval()(torch.from_numpy(views.observations(view)))
    return logits.masked_fill(torch.from_numpy(views.action_masks() == 0), -torch.inf)


def plays_as(policy, module, views):
    expected = own_logits(module, views, policy.options.view).softmax(dim=1)
    return np.allclose(policy.probabilities(views), expected, atol=1e-4)


@pytest.mark.parametrize(("view", "rules"), [("contest", "contest"), ("history", "shichinarabe")])
@pytest.mark.parametrize("kind", KINDS)
def test_a_made_module_learns_and_its_policy_follows(kind, view, rules, tmp_path):
    view = view if takes_view(kind, view) else "history"
    module, views = nets.make(kind, view=view, width=8, rules=rules), real_views(64, rules=rules)
    policy = Policy.from_module(module, view=view)
    before, frozen = policy.fingerprint(), policy.snapshot()
    assert plays_as(policy, module, views)

    seen, masks = torch.from_numpy(views.observations(view)), views.action_masks()
    lowest = torch.from_numpy(masks.argmax(axis=1))
    optimizer = torch.optim.Adam(module.parameters(), lr=0.03, fused=True)
    for _ in range(60):
        optimizer.zero_grad()
        logits = module(seen).masked_fill(torch.from_numpy(masks == 0), -1e9)
        nn.functional.cross_entropy(logits, lowest).backward()
        optimizer.step()
    assert (
        np.mean(policy.act(views) == lowest.numpy())
        > 0.85
        > np.mean(frozen.act(views) == lowest.numpy())
    )
    assert frozen.fingerprint() == before != policy.fingerprint()

    stored = load(policy.save(tmp_path / "mine.safetensors"))
    assert (stored.architecture.kind, str(stored.options.rules)) == (kind, rules)
    assert plays_as(stored, module, views) and stored.fingerprint() == policy.fingerprint()
    assert module(seen[0]).shape == (53,)
    assert plays_as(pickle.loads(pickle.dumps(policy)), module, views)


def test_a_traced_module_loads_without_its_code_and_can_be_trained_on(tmp_path):
    module, views = Everything(104), real_views(200)
    policy = Policy.from_module(module)
    stored = load(policy.save(tmp_path / "mine.safetensors"))
    assert module.training and plays_as(policy, module, views) and plays_as(stored, module, views)
    assert stored.fingerprint() == policy.fingerprint()
    assert plays_as(stored, stored.module, views)
    named = load(f"{tmp_path}/mine.safetensors,network={own_modules.__file__}:Everything")
    assert plays_as(named, module, views)


def test_any_other_module_loads_by_naming_its_code_and_exports_to_onnx(tmp_path):
    module, views = Recurrent(891), real_views(200)
    policy = Policy.from_module(module, view="history")
    assert plays_as(policy, module, views) and module.dropout.training
    with pytest.warns(UserWarning, match=r"need your code.*FILE\.py:Recurrent"):
        file = policy.save(tmp_path / "mine.safetensors")
    with pytest.raises(UserError, match=r",network=FILE\.py:Recurrent"):
        load(file)
    stored = load(f"{file},network={own_modules.__file__}:Recurrent")
    assert plays_as(stored, module, views)

    onnxruntime = pytest.importorskip("onnxruntime")
    session = onnxruntime.InferenceSession(export(stored, "onnx", tmp_path)[0])
    inputs = {"observation": views.observations("history"), "action_mask": views.action_masks() > 0}
    assert (session.run(None, inputs)[0].argmax(axis=1) == policy.act(views)).all()


@pytest.mark.slow
def test_a_module_exports_to_onnx_without_torchs_deprecated_exporter(monkeypatch, tmp_path):
    pytest.importorskip("onnxscript")
    import onnxruntime

    real = torch.onnx.export

    def only_the_newer(*arguments, dynamo, **options):
        if not dynamo:
            raise TypeError("the TorchScript exporter has been removed")
        return real(*arguments, dynamo=dynamo, **options)

    monkeypatch.setattr(torch.onnx, "export", only_the_newer)
    policy, views = Policy.from_module(Changed(torch.sin)), real_views(100)
    session = onnxruntime.InferenceSession(export(policy, "onnx", tmp_path)[0])
    inputs = {"observation": views.observations(), "action_mask": views.action_masks() > 0}
    assert (session.run(None, inputs)[0].argmax(axis=1) == policy.act(views)).all()


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (torch.sin, "sin"),
        (nn.BatchNorm1d(53), "BatchNorm1d"),
        (nn.ELU(alpha=3), "elu"),
        (lambda x: x - x.mean(dim=0, keepdim=True), "mean"),
        (lambda x: x if x.sum() > 0 else -x, "torch.fx"),
        (lambda x: nn.functional.dropout(x), "chance"),
    ],
)
def test_an_operation_that_source_lacks_is_refused_by_name(change, name, tmp_path):
    with pytest.raises(UserError, match=f"{name}.*onnx"):
        export(Policy.from_module(Changed(change)), "python", tmp_path)


@pytest.mark.parametrize(
    ("make", "options", "words"),
    [
        (lambda: len, {}, "no torch module"),
        (lambda: nn.Linear(104, 52), {}, r"shape \[2, 52\]"),
        (lambda: nn.Linear(104, 53), {"view": "history"}, r"float32\[N, 891\]"),
        (lambda: nn.Linear(891, 53), {}, 'give view="history"'),
        (lambda: Everything, {}, "Pass an instance"),
        (lambda: nn.GRU(104, 53), {}, "returned a tuple"),
        (nets.make, {"rules": "shichinarabe"}, "made for the contest view"),
        (nets.make, {"ranks": 7}, "made for the contest view"),
        (lambda: nets.make("lookup", layers=3), {}, "Only an mlp"),
        (lambda: nets.make("symetric"), {}, "Did you mean"),
        (lambda: nets.make(width=10**6), {}, "limit"),
        (lambda: nets.make("mlp", width=8000, layers=200), {}, "limit"),
        (lambda: nets.make("mlp", activation="swish"), {}, "relu, tanh"),
    ],
)
def test_a_module_that_cannot_be_a_policy_is_refused(make, options, words):
    with pytest.raises(UserError, match=words):
        Policy.from_module(make(), **options)


def test_saving_replaces_a_policy_file_and_nothing_else(tmp_path):
    first, second = (Policy.from_module(nets.make(width=2)) for _ in range(2))
    first.save(tmp_path / "mine")
    assert load(second.save(tmp_path / "mine")).fingerprint() == second.fingerprint()
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(UserError, match="someone's work"):
        first.save(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_turns_are_the_history_of_the_game():
    views = real_views(100)
    turns = nets.turns(views.observations("history"))
    for view, *columns in zip(views, *(part.tolist() for part in turns), strict=True):
        history = []
        for card, seat, skipped, real in zip(*columns, strict=True):
            passes = [((seat + 1 + n) % view.players, None) for n in range(skipped)]
            history += [(seat, card), *passes] if real else []
        assert history == [(seat, card and card.action) for seat, card in view.history]
    assert nets.turns(views.observations("history")[0]).cards.shape == (52,)
    with pytest.raises(UserError, match="history view"):
        nets.turns(views.observations("contest"))


def test_scores_that_are_not_numbers_never_choose_silently():
    views = real_views(20)
    hopeless = Policy.from_module(Changed(lambda x: (x * 0).log()))
    assert (hopeless.act(views) == views.action_masks().argmax(axis=1)).all()
    with pytest.raises(UserError, match="NaN"):
        Policy.from_module(Changed(lambda x: (-x.abs()).sqrt())).act(views)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("number", [torch.nan, torch.inf])
def test_weights_that_are_not_finite_stop_a_match(kind, number):
    module = nets.make(kind, view="history", width=4)
    policy = Policy.from_module(module)
    next(module.parameters()).data[:] = number
    with pytest.raises(UserError, match="NaN"):
        match([policy, "random", "random"], 3)


@pytest.mark.parametrize(
    "change",
    [
        lambda module: setattr(module[1], "negative_slope", -1.0),
        lambda module: module.__setitem__(1, nn.Tanh()),
        lambda module: module.append(nn.Linear(53, 53)),
    ],
    ids=["a number", "an activation", "a layer"],
)
def test_a_policy_follows_any_change_to_its_module(change, tmp_path):
    module = nn.Sequential(nn.Linear(104, 8), nn.LeakyReLU(), nn.Linear(8, 53))
    policy, views = Policy.from_module(module), real_views(50)
    before, original = policy.snapshot(), copy.deepcopy(module)
    change(module)
    assert plays_as(before, original, views) and not plays_as(before, module, views)
    stored = load(policy.save(tmp_path / "mine.safetensors"))
    for each in (policy, policy.snapshot(), stored):
        assert plays_as(each, module, views)
        assert each.fingerprint() == stored.fingerprint() != before.fingerprint()
    [live], [saved] = (
        export(each, "python", tmp_path / name)[:1] for name, each in [("a", policy), ("b", stored)]
    )
    assert live.read_text() == saved.read_text()


@pytest.mark.parametrize("name", ["champion-history", SAMPLES / "policy-v2/traced.safetensors"])
def test_a_saved_policy_is_fine_tuned_through_its_module(name):
    policy, views = load(name), real_views(50)
    module, before = policy.module, policy.fingerprint()
    again = Policy.from_module(module)
    module(torch.from_numpy(views.observations(policy.options.view))).sum().backward()
    torch.optim.Adam(module.parameters(), lr=0.01, fused=True).step()
    assert plays_as(policy, module, views) and plays_as(again, module, views)
    assert again.fingerprint() == policy.fingerprint() != before


def test_saving_names_the_operation_that_needs_code(tmp_path):
    with pytest.warns(UserWarning, match="uses sin"):
        Policy.from_module(Changed(torch.sin)).save(tmp_path / "sin")
    joined = Changed(lambda x: torch.concat([x[:, 2:], x[:, :2]], -1))
    assert plays_as(load(Policy.from_module(joined).save(tmp_path / "cat")), joined, real_views(20))


def test_weights_that_do_not_fit_a_named_class_are_named(tmp_path):
    module = Everything(104)
    module.table = nn.Linear(52, 6)
    file = Policy.from_module(module).save(tmp_path / "mine.safetensors")
    words = r"table\.bias is \[6\] in the weights and missing.*name a function"
    with pytest.raises(UserError, match=words):
        load(f"{file},network={own_modules.__file__}:Everything")


@pytest.mark.parametrize("kind", ["symmetric", "lookup"])
def test_a_module_around_a_built_in_network_exports_to_onnx(kind, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    module, views = Mixed(nets.make(kind, width=4)), real_views(100)
    policy = Policy.from_module(module)
    session = onnxruntime.InferenceSession(export(policy, "onnx", tmp_path)[0])
    inputs = {"observation": views.observations(), "action_mask": views.action_masks() > 0}
    assert (session.run(None, inputs)[0].argmax(axis=1) == policy.act(views)).all()
    with pytest.raises(UserError, match=f"a {kind} network.*onnx"):
        export(policy, "cpp", tmp_path)


def test_the_state_dict_that_a_release_made_of_a_built_in_module_loads():
    old, new = (Mixed(nets.make(width=4)) for _ in range(2))
    state = {
        name.replace("inner.", "inner.network."): each for name, each in old.state_dict().items()
    }
    new.load_state_dict(state)
    assert torch.equal(new.inner.arm.weight, old.inner.arm.weight)


def test_make_follows_its_reward_and_remembers_its_options():
    policy = Policy.from_module(nets.make(reward="pips", players=5))
    assert policy.architecture.sided and not Policy.from_module(nets.make()).architecture.sided
    assert (policy.options.reward, policy.options.players) == ("pips", (5,))
    assert Policy.from_module(nets.make("reader", width=2)).options.view == "history"


@pytest.mark.parametrize("method", ["act", "scores", "probabilities"])
def test_a_subclass_that_plays_its_own_way_is_not_trusted(method, tmp_path):
    def own(self, views):
        return getattr(Policy, method)(self, views)

    module = nets.make("lookup", width=4)
    mine = type("Mine", (Policy,), {method: own}).from_module(module)
    renamed = type("Renamed", (Policy,), {}).from_module(module)
    assert renamed.fingerprint() and in_loop(renamed) and not needs(renamed).guard
    for each in (mine, mine.snapshot()):
        assert each.fingerprint() is None and in_loop(each) is None
        assert needs(each).guard and not needs(each).warm_up
    with pytest.raises(UserError, match="code of its own"):
        export(mine, "python", tmp_path)


def test_a_subclass_that_its_network_does_not_match_is_not_saved(tmp_path):
    class Lowest(Policy):
        def act(self, views):
            return views.action_masks().argmax(axis=1)

    with pytest.raises(UserError, match="code of its own"):
        Lowest.from_module(nets.make(width=4)).save(tmp_path / "mine.safetensors")


def test_a_load_hint_names_the_file_that_the_run_named(tmp_path):
    policy = Policy.from_module(Changed(torch.sin))
    policy.training = {"settings": {"network": "models/deep.py:Changed"}}
    write_policy(policy, tmp_path / "policy.safetensors")
    with pytest.raises(UserError, match=r",network=models/deep\.py:Changed"):
        load(tmp_path)


def test_a_refusal_names_the_option_for_the_policys_rules():
    for rules, option in [
        ({"rules": "shichinarabe"}, "rules='shichinarabe'"),
        ({"passes": 2}, "passes=2"),
    ]:
        with pytest.raises(UserError, match=option):
            match([Policy.from_module(nets.make(width=2, **rules)), "random", "random"], 3)


SHARING = """
import copy, torch
trunk, frozen = torch.nn.Linear(104, 104), torch.nn.Linear(104, 104).requires_grad_(False)
def on(part): return torch.nn.Sequential(part, torch.nn.Linear(104, 53))
def shared(): return on(trunk)
def copied(): return on(copy.deepcopy(trunk))
def fixed(): return on(frozen)
"""


@pytest.mark.parametrize("name", ["shared", "copied", "fixed"])
def test_loading_a_policy_never_overwrites_the_trained_layers_of_another(tmp_path, name):
    (tmp_path / "net.py").write_text(SHARING)
    exec(SHARING, builders := {})
    saved = [Policy.from_module(builders["copied"]()) for _ in range(2)]
    first, second = (
        f"{policy.save(tmp_path / f'{i}.safetensors')},network={tmp_path}/net.py:{name}"
        for i, policy in enumerate(saved)
    )
    loaded = load(first)
    if name == "shared":
        with pytest.raises(UserError, match=r"an earlier call.*deepcopy"):
            load(second)
    else:
        np.testing.assert_equal(load(second).weights, saved[1].weights)
    np.testing.assert_equal(loaded.weights, saved[0].weights)


@pytest.mark.parametrize(
    "trunk", [torch.nn.Linear(104, 104), torch.nn.BatchNorm1d(104).requires_grad_(False)], ids=str
)
def test_a_function_cannot_give_two_networks_a_layer_that_training_changes(trunk):
    def build():
        return torch.nn.Sequential(trunk, torch.nn.Linear(104, 53))

    kind = Custom(Architecture("custom", class_name="build"), "contest", Rules(), build)
    assert kind.build()[0] is trunk
    with pytest.raises(UserError, match="an earlier call"):
        kind.build()
