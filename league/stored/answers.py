"""Whether a user's bot still plays as it did. Its code does not tell, since it may load weights."""

import copy
import hashlib
import warnings

import numpy as np

from ...agents.agent import Agent, needs, with_parts
from ...agents.asking import ask
from ...agents.heuristics import Heuristic
from ...agents.seating.loop import Seating
from ...agents.seating.roster import CALLER
from ...rules.core import MAX_PLAYERS, MIN_PLAYERS
from ...rules.game_batch import Games
from ...rules.variants import Rules, most_players
from ...support.chance import seeded_generators, stream

# These hold about 500 choices. Stored digests depend on them.
_GAMES = 16


def answers_digest(agent: Agent, rules: Rules) -> str | None:
    """A digest of an agent's answers on fixed positions, or None if no Python bot has a say."""
    if not any(needs(part).holds_gil for part in with_parts(agent)):
        return None
    sizes = np.resize(range(MIN_PLAYERS, most_players(rules) + 1), _GAMES)
    games = Games.dealt(stream(0, "answers"), np.arange(_GAMES), sizes, rules)
    digest, mover = hashlib.sha256(), Heuristic("random")
    agent = copy.copy(agent)  # Its one warning is kept for a game that counts.
    with seeded_generators(0), warnings.catch_warnings(action="ignore"):
        for rows in Seating(games, [], np.full((_GAMES, MAX_PLAYERS), CALLER)).turns():
            digest.update(ask(agent, views := games.views(rows)).astype("<i8").tobytes())
            games.play(rows, mover.act(views))
    return digest.hexdigest()
