"""Positions and policies for tests."""

from pathlib import Path

import numpy as np
import pytest

from sevens.agents import load
from sevens.agents.seating.loop import Seating
from sevens.agents.seating.roster import CALLER
from sevens.rules import Options, Rules
from sevens.rules.game_batch import Games
from sevens.rules.view_batch import Views
from sevens.support.chance import stream

REPOSITORY = Path(__file__).parents[1]
SAMPLES = REPOSITORY / "tests" / "samples"


def quick_only(cases, every=2):
    """The cases of a test that is slow as a whole. All but the first of every few are `slow`."""
    rows = [case if isinstance(case, tuple) else [case] for case in cases]
    slow = [pytest.mark.slow]
    return [pytest.param(*row, marks=slow if n % every else []) for n, row in enumerate(rows)]


def real_views(count, seed=0, players=(3, 4, 5, 6, 7), agent="random", rules="contest"):
    """`count` views with a real choice, from every stage of games that `agent` plays."""
    numbers = np.arange(count // 10 + len(players))
    sizes = np.resize(players, len(numbers))
    games = Games.dealt(stream(seed, "specimens"), numbers, sizes, Rules.of(rules))
    seating = Seating(games, [], np.full((len(games), 7), CALLER))
    player, seen = load(agent), []
    for rows in seating.turns():
        seen.append(games.views(rows).rows)
        games.play(rows, player.act(Views(seen[-1])))
    return Views(np.random.default_rng(seed).permutation(np.concatenate(seen))[:count])


def untrained_policy(kind="symmetric", hidden=(16,), seed=0, code=None, options=None, **more):
    """A policy with random weights. `more` goes to its Architecture."""
    import torch

    from sevens.agents.policy import Policy
    from sevens.nets.kinds.architecture import Architecture
    from sevens.nets.model import Model
    from sevens.nets.networks import build_network

    options = options or Options()
    architecture = Architecture(kind, hidden, **more)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = build_network(architecture, options.view, code, options.rules)
    return Policy(Model.around(network.eval()), options=options)


def scrambled(kind, seed=0, sample=False, **options):
    """A built-in network's policy none of whose weights is zero or small, so that each counts."""
    import torch

    from sevens import nets
    from sevens.agents import Policy

    module, generator = nets.make(kind, **options), torch.Generator().manual_seed(seed)
    for weight in module.parameters():
        torch.nn.init.normal_(weight, std=0.3, generator=generator)
    return Policy.from_module(module, sample=sample)


def takes_view(kind, view):
    """Whether there is a network of this kind for the view."""
    return view == "history" or kind != "reader"
