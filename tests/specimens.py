"""Positions and policies for tests."""

from pathlib import Path

import numpy as np

from sevens.agents import load
from sevens.agents.seating.loop import CALLER, Seating
from sevens.rules import Options, Rules
from sevens.rules.game_batch import Games
from sevens.rules.view_batch import Views
from sevens.support.chance import stream

REPOSITORY = Path(__file__).parents[1]
SAMPLES = REPOSITORY / "tests" / "samples"


def real_views(count, seed=0, players=(3, 4, 5, 6, 7), agent="random", rules="contest"):
    """`count` views with a real choice, from every stage of games that `agent` plays."""
    numbers = np.arange(count // 10 + len(players))
    sizes = np.resize(players, len(numbers))
    games = Games.dealt(stream(seed, "specimens"), numbers, sizes, Rules.of(rules))
    seating = Seating(games, [], np.full((len(games), 7), CALLER))
    player, rows, seen = load(agent), games.all_rows(), []
    while len(rows := seating.step(rows)[0]):
        seen.append(games.views(rows).rows)
        games.play(rows, player.act(Views(seen[-1])))
    return Views(np.random.default_rng(seed).permutation(np.concatenate(seen))[:count])


def untrained_policy(kind="symmetric", hidden=(16,), seed=0, code=None, options=None, **more):
    """A policy with random weights. `more` goes to its Architecture."""
    import torch

    from sevens.agents.policy import Policy
    from sevens.nets.kinds.architecture import Architecture
    from sevens.nets.networks import build_network

    options = options or Options()
    architecture = Architecture(kind, hidden, **more)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = build_network(architecture, options.view, code)
    return Policy(network.eval(), architecture, options)
