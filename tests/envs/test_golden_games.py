"""Whole games, written out. If one changes, users' results do too: raise ENV_VERSION.

A new version's transcripts are written by the first run. Read them before you commit them.
"""

import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from sevens.envs import sevens_v0
from sevens.rules.cards import action_name
from sevens.rules.options import ENV_VERSION

GOLDEN = Path(__file__).with_name("golden") / f"v{ENV_VERSION}"


def names(marks):
    return " ".join(map(action_name, np.flatnonzero(marks))) or "-"


def described(observation, mask):
    """The hand and the legal moves, and a checksum that covers the rest of the observation."""
    checksum = zlib.crc32(observation.astype("<f4").tobytes())
    return f"{checksum:08x}  holds {names(observation[:52])}, may {names(mask)}"


def aec_game(**options):
    env = sevens_v0.env(**options)
    env.reset(seed=1)
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        action = None if over else seen["action_mask"].argmax()
        did = f"is paid {reward:+.4f}" if over else f"plays {action_name(action)}"
        yield f"{agent}  {described(seen['observation'], seen['action_mask'])}: {did}"
        env.step(action)


def learner_games(**options):
    env = gymnasium.make(f"sevens.envs:Sevens-v{ENV_VERSION}", **options)
    for seed in (1, None, None):
        (observation, info), over = env.reset(seed=seed), False
        yield f"seat {info['seat']} of {info['players']}"
        while not over:
            action = info["action_mask"].argmax()
            yield f"  {described(observation, info['action_mask'])}: plays {action_name(action)}"
            observation, reward, over, _, info = env.step(action)
        yield f"  is paid {reward:+.4f}; seat {info['winner']} wins, leaving {info['cards_left']}"


GAMES = {
    "aec": (aec_game, {}),
    "aec-history": (
        aec_game,
        {"players": 7, "view": "history", "reward": "pips", "opening": "any", "skip": "forced"},
    ),
    "learner": (learner_games, {}),
    "learner-mixed": (
        learner_games,
        {"players": (3, 5, 6), "opponents": {"random": 1, "blocker": 1}, "reward": "cards"},
    ),
}


@pytest.mark.parametrize("name", GAMES)
def test_a_seeded_game_goes_as_it_always_has(name):
    play, options = GAMES[name]
    transcript = [f"seed 1, options {options}; the lowest legal card is laid", *play(**options)]
    path = GOLDEN / f"{name}.txt"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(transcript) + "\n")
        pytest.fail(f"Wrote {path}. Read it, then commit it.")
    assert transcript == path.read_text().splitlines()
