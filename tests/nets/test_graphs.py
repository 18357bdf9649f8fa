"""The runtime that plays graphs, and the torch modules that run them."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from specimens import scrambled

from sevens import nets
from sevens.nets.actions import PADDING, SLOTS, action_slots
from sevens.nets.kinds.registry import KINDS
from sevens.nets.positions import every_turn
from sevens.rules import PASS, Rules, UserError


@pytest.mark.parametrize(("kind", "width"), [("symmetric", 1), ("symmetric", 70), ("mlp", 300)])
def test_the_runtime_takes_any_width_and_batch(kind, width):
    policy, views = scrambled(kind, width=width), every_turn(6)
    actions, scores = policy.scores(views)
    assert np.allclose(scores, policy.model.torch_scores(views, actions), rtol=1e-3, atol=1e-3)
    for size in (0, 1):
        assert np.allclose(policy.scores(views[:size])[1], scores[:size], rtol=1e-3, atol=1e-3)


def test_a_pass_is_an_action_and_not_padding():
    views = every_turn(200, rules=Rules.of("shichinarabe"))
    actions = action_slots(views.rows)
    listed = [row[row != PADDING].tolist() for row in actions]
    assert listed == [np.flatnonzero(mask).tolist() for mask in views.action_masks()]
    assert [PASS] in listed and actions.shape[1] == SLOTS == 9


@pytest.mark.parametrize("kind", KINDS)
def test_a_built_in_module_stays_on_its_device(kind):
    """Tensors on the device `meta` have no values, so NumPy or a kernel could not read them."""
    module = nets.make(kind, view="history", rules="shichinarabe", width=4).to("meta")
    logits = module(torch.zeros(5, 2, 912, device="meta"))
    logits.sum().backward()
    assert logits.shape == (5, 2, 53) and all(each.grad.is_meta for each in module.parameters())


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_torch_compiles_a_built_in_module_whole(kind):
    module = nets.make(kind, view="history", width=4)
    seen = torch.from_numpy(every_turn(1).observations("history"))
    compiled = torch.compile(module, backend="eager", fullgraph=True)
    torch.testing.assert_close(compiled(seen), module(seen))


@pytest.mark.parametrize("kind", KINDS)
def test_the_quick_way_of_training_has_the_modules_gradient(kind):
    network = scrambled(kind, view="history", rules="shichinarabe", width=6).module
    views = every_turn(4, rules=Rules.of("shichinarabe"))
    actions = torch.from_numpy(action_slots(views.rows))
    slopes = torch.randn(actions.shape) * (actions != PADDING)
    plain = network(torch.from_numpy(views.observations("history"))).gather(1, actions.clamp(min=0))
    gradients = [
        torch.autograd.grad(scores, list(network.parameters()), slopes)
        for scores in (plain, network.scores(network.prepare(views), actions))
    ]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def test_a_built_in_module_refuses_observations_that_it_cannot_read():
    seen = torch.from_numpy(every_turn(1).observations())
    for spoilt, words in [(seen - 0.5, "not normalised"), (seen.repeat(1, 2), "104 numbers")]:
        with pytest.raises(UserError, match=words):
            nets.make()(spoilt)


def test_loading_and_playing_the_champions_imports_no_torch():
    program = """
import sys
from sevens.league import match
match(["champion", "champion-history", "champion,sample"], 3)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
