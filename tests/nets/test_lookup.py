"""The lookup network's compiled form, held to its graph and to its torch module."""

import numpy as np
import pytest
import torch
from specimens import real_views

from sevens import nets
from sevens.agents import Agent, Policy
from sevens.agents.agent import in_loop
from sevens.league import match
from sevens.nets.compiled.lookup_player import READING, add_gradient, read
from sevens.nets.features.arms import PADDING, legal_actions
from sevens.rules.observations import legal_in
from sevens.support.compiled import kernel

every_form = pytest.mark.parametrize(
    ("view", "rules", "width", "reward"),
    [
        ("contest", "contest", 16, "win"),
        ("contest", "shichinarabe", 40, "pips"),
        ("history", "contest", 5, "pips"),
        ("history", "shichinarabe", 32, "places"),
    ],
)


def random_policy(view, rules, width, reward, **more):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(width)
        module = nets.make("lookup", view=view, rules=rules, width=width, reward=reward)
        for weight in module.parameters():
            torch.nn.init.normal_(weight, std=0.3)
    return Policy.from_module(module, **more)


class Asked(Agent):
    """The same player, outside the compiled loop."""

    def __init__(self, agent):
        self.agent = agent

    def act(self, views):
        return self.agent.act(views)


@every_form
def test_in_the_compiled_loop_it_plays_as_its_graph_does(view, rules, width, reward, tmp_path):
    wide, narrow = (random_policy(view, rules, each, reward) for each in (width, 3))
    assert in_loop(wide) and not in_loop(Asked(wide))
    for name, line_up in {"in": [wide, narrow], "out": [Asked(wide), Asked(narrow)]}.items():
        for agent, label in zip(line_up, "ab", strict=True):
            agent.name = label
        match([*line_up, "miser", line_up[0]], 200, rules=rules, record=tmp_path / name)
    assert (tmp_path / "in").read_text() == (tmp_path / "out").read_text()


def test_in_the_compiled_loop_it_samples_as_it_does_outside(monkeypatch):
    line_up = [random_policy("contest", "contest", 16, "win", sample=True), "smarty", "smarty"]
    inside = match(line_up, 600).players
    monkeypatch.setattr(Policy, "_in_loop", lambda self: None)
    assert match(line_up, 600).players == inside


@kernel
def add_gradients(views, layout, tables, slopes, readings, to_tables, to_biases):
    for i in range(len(views)):
        read(layout[0], views[i], legal_in(views[i]), readings[0])
        add_gradient(layout[0], tables, readings[0], slopes[i], to_tables, to_biases)


@every_form
def test_its_compiled_gradient_is_torchs(view, rules, width, reward):
    policy, views = random_policy(view, rules, width, reward), real_views(200, rules=rules)
    actions, network, net = legal_actions(views.rows), policy.network, policy.player
    slopes = np.random.default_rng(0).normal(size=actions.shape).astype(np.float32)
    slopes[actions == PADDING] = 0
    network(network.prepare(views), torch.from_numpy(actions)).backward(torch.from_numpy(slopes))

    ours = type(net)(net.layout, 0 * net.tables, 0 * net.biases)
    room = np.zeros(1, READING)
    add_gradients(views.rows, net.layout, net.tables, slopes, room, ours.tables, ours.biases)
    for name, gradient in ours.parts(policy.weights).items():
        assert gradient == pytest.approx(network.get_parameter(name).grad.numpy(), abs=1e-3), name
