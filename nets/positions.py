"""Real positions, and the one check that two forms of a player agree on them."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..rules.cards import PASS
from ..rules.core import MIN_PLAYERS
from ..rules.game_batch import Games
from ..rules.variants import CONTEST, Rules, most_players
from ..rules.view_batch import Views
from ..support.chance import stream
from .actions import NO_ACTION

# The logits [N, 53] of a player. Only those of legal actions count, and only their differences.
Logits = Callable[[Views], ArrayLike]

_ANY_CARD = -1  # For an action that is not legal, a game lays a random card.
_ROUNDING = 3e-4


def games_of_every_size(count: int, seed: int, rules: Rules = CONTEST) -> Games:
    """New games, at tables of 3, 4, 5, 6, 7, 3 and so on, as far as the deck goes."""
    sizes = np.resize(np.arange(MIN_PLAYERS, most_players(rules) + 1), count)
    return Games.dealt(stream(seed, "export"), np.arange(count), sizes, rules)


def every_turn(count: int, seed: int = 0, rules: Rules = CONTEST) -> Views:
    """The view at every turn of `count` random games, passes and forced moves included."""
    games, seen = games_of_every_size(count, seed, rules), []
    while len(rows := np.flatnonzero(~games.over)):
        seen.append(games.views(rows).rows)
        games.play(rows, np.where(seen[-1]["luck"] % 5 == 0, PASS, _ANY_CARD))
    return Views.unchecked(np.concatenate(seen))


@cache
def choices(rules: Rules) -> Views:
    """A few hundred views with two legal actions or more."""
    views = every_turn(800 // rules.deck.bit_count(), rules=rules)
    return views[np.flatnonzero(views.action_masks().sum(axis=1) > 1)]


def agree(rules: Rules, original: Logits, converted: Logits) -> bool:
    """Whether two forms of a player score the same on real positions, but for rounding.

    Scores are compared, and not moves, so that near ties do not matter and sampling agrees too.
    """
    views = choices(rules)
    legal = views.action_masks() != 0
    both = np.array([np.asarray(form(views)) for form in (original, converted)], np.float64)
    both = np.where(legal, both.clip(NO_ACTION, -NO_ACTION), NO_ACTION)
    behind = both - both.max(axis=2, keepdims=True)
    sizes = np.where(legal, np.abs(both).min(axis=0), 0).max(axis=1, keepdims=True)
    near = np.abs(behind[0] - behind[1]) <= _ROUNDING * (1 + sizes + np.median(sizes))
    # Rounding may tip a rare position over a threshold inside a network.
    return bool((near | ~legal).all(axis=1).mean() >= 0.995)
