"""Real positions to try an export on."""

import numpy as np

from ..agents import load
from ..rules.core import MAX_PLAYERS, MIN_PLAYERS
from ..rules.game_batch import Games
from ..rules.variants import CONTEST, Rules
from ..rules.view_batch import Views
from ..support.chance import stream


def games_of_every_size(count: int, seed: int, rules: Rules = CONTEST) -> Games:
    """New games, at tables of 3, 4, 5, 6, 7, 3 and so on."""
    sizes = np.resize(np.arange(MIN_PLAYERS, MAX_PLAYERS + 1), count)
    return Games.dealt(stream(seed, "export"), np.arange(count), sizes, rules)


def every_turn(count: int, seed: int = 0, rules: Rules = CONTEST) -> Views:
    """The view at every turn of `count` random games, passes and forced moves included."""
    games, player, seen = games_of_every_size(count, seed, rules), load("random"), []
    while len(rows := np.flatnonzero(~games.over)):
        views = games.views(rows)
        games.play(rows, player.act(views))
        seen.append(views.rows)
    return Views.unchecked(np.concatenate(seen))
