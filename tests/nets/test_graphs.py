"""Every kind's graph scores as its torch module does, in the runtime and in ONNX."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from sevens import nets
from sevens.agents.policy import Policy
from sevens.export import export
from sevens.export.positions import every_turn
from sevens.nets.features.arms import PADDING, SLOTS, arm_states, legal_actions
from sevens.nets.kinds.registry import KINDS
from sevens.rules import PASS
from sevens.rules.cards import mask_of
from sevens.rules.variants import Rules
from sevens.rules.view_batch import position_views

RULES = {
    "contest": Rules(),
    "shichinarabe": Rules.of("shichinarabe"),
    "one pass": Rules(opening="any", passes=1),
    "places": Rules(finish="places"),
}


def scrambled(kind, view, rules, **shape):
    """A policy none of whose weights is zero or small, so that each of them counts."""
    module, generator = nets.make(kind, view=view, rules=rules, **shape), torch.Generator()
    for weight in module.parameters():
        torch.nn.init.normal_(weight, std=0.3, generator=generator)
    return Policy.from_module(module)


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
@pytest.mark.parametrize("view", ["contest", "history"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_runtime_and_onnx_score_as_torch_does(kind, view, rules, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    policy = scrambled(kind, view, rules, width=12, sided=rules.opening == "any")
    views = every_turn(15, seed=1, rules=rules)
    actions, scores = policy.scores(views)
    assert np.allclose(scores, policy.model.torch_scores(views, actions), rtol=1e-4, atol=1e-4)

    session = onnxruntime.InferenceSession(export(policy, "onnx", tmp_path)[0])
    inputs = {"observation": views.observations(view), "action_mask": views.action_masks() != 0}
    [logits] = session.run(None, inputs)
    compared = (actions != PADDING) & (actions[:, :1] != PASS)
    found = np.take_along_axis(logits, actions, axis=1)
    assert np.allclose(found[compared], scores[compared], rtol=1e-4, atol=5e-4)
    assert session.run(None, {name: rows[:0] for name, rows in inputs.items()})[0].shape == (0, 53)


@pytest.mark.parametrize(("kind", "width"), [("symmetric", 1), ("symmetric", 70), ("mlp", 300)])
def test_the_runtime_takes_any_width_and_batch(kind, width):
    policy, views = scrambled(kind, "contest", "contest", width=width), every_turn(6)
    actions, scores = policy.scores(views)
    assert np.allclose(scores, policy.model.torch_scores(views, actions), rtol=1e-3, atol=1e-3)
    for size in (0, 1):
        assert np.allclose(policy.scores(views[:size])[1], scores[:size], rtol=1e-3, atol=1e-3)


def test_a_pass_is_an_action_and_not_padding():
    views = every_turn(200, rules=RULES["shichinarabe"])
    actions = legal_actions(views.rows)
    listed = [row[row != PADDING].tolist() for row in actions]
    assert listed == [np.flatnonzero(mask).tolist() for mask in views.action_masks()]
    assert [PASS] in listed and actions.shape[1] == SLOTS == 9


def test_an_arms_state_leaves_out_the_cards_of_a_seat_that_is_out():
    def low_hearts(hand, table):
        views = position_views([mask_of(hand.split())], [mask_of(table.split())])
        return arm_states(sided=False).read(views.rows)[0, 4]

    # Four cards are still to be laid, of which the second and the last are held.
    assert low_hearts("3H AH", "7H 5H 4H") == low_hearts("3H AH", "7H 6H 5H") == 0b11010
    assert low_hearts("3H AH 7H", "5H 4H") == 128 + 64 + 0b1010


def test_loading_and_playing_the_champions_imports_no_torch():
    program = """
import sys
from sevens.league import match
match(["champion", "champion-history", "champion,sample"], 3)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
