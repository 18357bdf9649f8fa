"""Exact values, held to a separate implementation's figures, to OpenSpiel and to matches."""

import json
import random

import numpy as np
import pytest

from sevens.agents import Agent, Mixture, Policy, load
from sevens.exact import nash_conv, sizes, tree
from sevens.league import match
from sevens.rules import Rules, UserError

PASSING = {"opening": "all", "passes": 1}
SMALL = {"suits": 2, "ranks": 4}


def within_three_deviations(seated):
    return pytest.approx(seated.win_rate, abs=0.765 * (seated.high - seated.low))


class Uniform(Agent):
    """Any legal action, each as likely. `random` differs in that it never passes by choice."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def probabilities(self, views):
        return views.action_masks() / views.action_masks().sum(axis=1, keepdims=True)

    def act(self, views):
        return (views.action_masks() * self.rng.random((len(views), 53))).argmax(axis=1)


@pytest.mark.parametrize(
    ("rules", "counts", "uniform"),
    [
        (Rules(suits=1, ranks=6, **PASSING), (90, 498, 234), 0.286111),
        (Rules(suits=2, ranks=6), (34_650, 677_403, 232_623), 0.234592),
        (Rules(suits=2, ranks=5, **PASSING), (4_200, 560_718, 265_378), 0.475605),
        pytest.param(
            Rules(suits=2, ranks=6, **PASSING),
            (34_650, 16_956_507, 8_765_025),
            0.565228,
            marks=pytest.mark.slow,
        ),
    ],
    ids=str,
)
def test_the_figures_of_a_separate_implementation(rules, counts, uniform):
    found = nash_conv(Uniform(), rules=rules)
    assert (found.deals, found.ends, found.information_sets) == counts
    assert round(found.nash_conv, 6) == uniform
    assert sum(found.values) == pytest.approx(1)
    size = sizes.size_of(3, rules)
    assert (size.ends, size.information_sets) == pytest.approx(counts[1:], rel=0.1)


@pytest.mark.parametrize(("agent", "figure"), [("random", 0.234592), ("smarty", 0.063636)])
def test_the_heuristics_on_two_suits_of_six(agent, figure):
    assert round(nash_conv(agent, suits=2, ranks=6).nash_conv, 6) == figure


@pytest.mark.slow
@pytest.mark.clients
@pytest.mark.parametrize(
    "options",
    [
        {"suits": 2, "ranks": 3},
        {"suits": 2, "ranks": 3, "opening": "any"},
        {"suits": 1, "ranks": 6, **PASSING},
        {"suits": 1, "ranks": 6, "passes": 1, "finish": "places", "reward": "places"},
    ],
    ids=str,
)
def test_open_spiel_finds_the_same_nash_conv(options):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    import sevens.envs.open_spiel  # noqa: F401

    options = {"players": 3, "reward": "win"} | options
    game = pyspiel.load_game("sevens", options)
    theirs = exploitability.nash_conv(game, policy.UniformRandomPolicy(game), False)
    ours = nash_conv(Uniform(), **options)
    assert ours.nash_conv == pytest.approx(theirs.nash_conv, abs=1e-6)
    gains = np.subtract(ours.best_responses, ours.values)
    assert gains == pytest.approx(theirs.player_improvements, abs=1e-6)
    assert ours.nash_conv > 0.001


@pytest.mark.parametrize(
    ("agent", "players", "rules"),
    [
        ("random", 3, Rules(suits=2, ranks=5, **PASSING)),
        ("blocker", 3, Rules(suits=2, ranks=6, opening="any")),
        ("dummy", 4, Rules(suits=2, ranks=4, passes=1, finish="places")),
    ],
    ids=str,
)
def test_a_best_response_wins_in_a_match_what_was_computed(agent, players, rules):
    found = nash_conv(agent, players, rules=rules)
    seated = match([found.response] + [agent] * (players - 1), games=60_000, rules=rules).players[0]
    assert np.mean(found.best_responses) == within_three_deviations(seated)
    assert seated.low > 1 / players


def test_a_policy_is_measured_as_it_plays():
    import torch

    from sevens import nets

    module = nets.make("mlp", **SMALL)
    with torch.no_grad():
        for weights in module.parameters():
            weights.normal_(std=0.2)
    greedy, sampling = (Policy.from_module(module, sample=sample) for sample in (False, True))

    class Wrapped(Agent):
        def __init__(self, policy):
            self.act, self.probabilities = policy.act, policy.probabilities

        act = None

    found = [nash_conv(policy, **SMALL).nash_conv for policy in (greedy, sampling)]
    assert abs(found[0] - found[1]) > 0.001
    assert found == pytest.approx(
        [nash_conv(Wrapped(p), **SMALL).nash_conv for p in (greedy, sampling)]
    )


def test_a_mixtures_exact_value_is_what_a_match_finds():
    options = {"suits": 2, "ranks": 5, **PASSING}
    solved = nash_conv("blocker", **options).response
    mixture = Mixture({solved: 0.5, "blocker": 0.3, "random": 0.2})
    found = nash_conv(mixture, **options)
    seated = match([found.response, mixture, mixture], games=60_000, **options).players[0]
    assert np.mean(found.best_responses) == within_three_deviations(seated)


def test_a_function_of_ones_own_is_evaluated():
    from plain_rules import blocker

    assert nash_conv(blocker, **SMALL).values == nash_conv("blocker", **SMALL).values


class Misstated(Uniform):
    def act(self, views):
        lowest = views.action_masks().argmax(axis=1)
        return np.where(self.rng.random(len(views)) < 0.2, lowest, super().act(views))


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (lambda view: view.rng.choice(view.playable), "states no chances"),
        (lambda view: random.choice(view.playable), "states no chances"),
        (lambda view: view.playable[view.key % len(view.playable)], "states no chances"),
        (Misstated(), "does not draw its moves by"),
        (lambda view: "KS", "illegal move"),
        ("search,base=random,redeals=3", "cannot be known"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*random card is laid")
def test_an_agent_whose_chances_cannot_be_known_is_refused(agent, reason):
    with pytest.raises(UserError, match=reason):
        nash_conv(agent, **SMALL)


def test_a_reward_of_ones_own_counts_as_the_built_in_one_does():
    first = nash_conv("random", **SMALL)
    own = nash_conv("random", reward=lambda games: games.won, **SMALL)
    assert own.best_responses == pytest.approx(first.best_responses)
    assert nash_conv("random", reward="win", **SMALL).nash_conv == pytest.approx(
        1.5 * first.nash_conv
    )


def test_the_tree_is_reused_and_grows_past_a_low_estimate(monkeypatch):
    rules = Rules(suits=2, ranks=5)
    first = nash_conv("random", rules=rules)
    assert nash_conv("smarty", rules=rules)._tree is first._tree
    tree._kept.clear()
    monkeypatch.setattr(tree, "size_of", lambda *_: sizes.Size(3, 4200, 2000, 4000, 4000))
    assert nash_conv("random", rules=rules) == first


def test_a_game_too_large_is_refused_with_its_size_and_decks_that_fit(monkeypatch):
    monkeypatch.setattr(sizes, "free_memory", lambda: 500_000_000)
    with pytest.raises(UserError, match=r"about 8,\d00,000 information.*suits=2 with ranks=5"):
        nash_conv("blocker", suits=2, ranks=6, **PASSING)
    with pytest.raises(UserError, match="nearest decks that fit"):
        nash_conv("champion", players=4)


def test_the_command_prints_the_same_figures(sevens):
    flags = ["--exact", "--players", 3, "--suits", 2, "--ranks", 6]
    assert "0.063636" in sevens("exploit", "smarty", *flags).out
    shown = json.loads(sevens("exploit", "smarty", *flags, "--json").out)
    assert shown["best_responses"] == list(
        nash_conv(load("smarty"), suits=2, ranks=6).best_responses
    )
    assert sevens("exploit", "champion", *flags).refused("champion", "deck")
