"""The lookup network's compiled form, held to its graph and to its torch module."""

import numpy as np
import pytest
import torch
from specimens import real_views, scrambled

from sevens.agents import Agent, Policy
from sevens.agents.agent import in_loop
from sevens.league import decisions, match
from sevens.nets.actions import PADDING, action_slots
from sevens.nets.compiled.lookup_player import READING, add_gradient, read
from sevens.rules.observations import legal_in
from sevens.support.compiled import kernel


class Asked(Agent):
    """The same player, outside the compiled loop."""

    def __init__(self, agent):
        self.agent = agent

    def act(self, views):
        return self.agent.act(views)


def test_networks_of_different_shapes_share_the_compiled_loop():
    line_up = [
        scrambled("lookup", rules="shichinarabe", view="history", width=40, reward="pips"),
        scrambled("lookup", rules="shichinarabe", width=3),
    ]
    assert all(map(in_loop, line_up))
    inside, outside = (
        decisions([*pair, "miser", pair[0]], 50, rules="shichinarabe").actions
        for pair in (line_up, [Asked(each) for each in line_up])
    )
    assert inside.tolist() == outside.tolist()


def test_in_the_compiled_loop_it_samples_as_it_does_outside(monkeypatch):
    line_up = [scrambled("lookup", width=16, sample=True), "smarty", "smarty"]
    inside = match(line_up, 600).players
    monkeypatch.setattr(Policy, "_in_loop", lambda self: None)
    assert match(line_up, 600).players == inside


@kernel
def add_gradients(views, layout, tables, slopes, readings, to_tables, to_biases):
    for i in range(len(views)):
        read(layout[0], views[i], legal_in(views[i]), readings[0])
        add_gradient(layout[0], tables, readings[0], slopes[i], to_tables, to_biases)


@pytest.mark.parametrize(
    ("view", "rules", "width", "sided"),
    [
        ("contest", "contest", 16, False),
        ("contest", "shichinarabe", 40, True),
        ("history", "cinquillo", 5, False),
        ("history", "shichinarabe", 32, False),
    ],
)
def test_its_compiled_gradient_is_torchs(view, rules, width, sided):
    policy = scrambled("lookup", view=view, rules=rules, width=width, sided=sided)
    views = real_views(200, rules=rules)
    actions, network, net = action_slots(views.rows), policy.network, policy.player
    slopes = np.random.default_rng(0).normal(size=actions.shape).astype(np.float32)
    slopes[actions == PADDING] = 0
    scores = network.scores(network.prepare(views), torch.from_numpy(actions))
    scores.backward(torch.from_numpy(slopes))

    ours = type(net)(net.layout, 0 * net.tables, 0 * net.biases)
    room = np.zeros(1, READING)
    add_gradients(views.rows, net.layout, net.tables, slopes, room, ours.tables, ours.biases)
    for name, gradient in ours.parts(policy.weights).items():
        assert gradient == pytest.approx(network.get_parameter(name).grad.numpy(), abs=1e-3), name
