"""The shipped policies, and the best built-in agent for any rules."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from .. import checkpoints
from ..rules.core import MAX_PLAYERS, MIN_PLAYERS
from ..rules.game_batch import Games
from ..rules.variants import CONTEST, PRESETS, Rules, most_players
from ..rules.view_batch import Knowledge
from ..support.chance import stream
from .agent import Agent, in_loop, needs
from .heuristics import HEURISTICS, Heuristic
from .policy import read_policy
from .seating.loop import Seating

# Strongest first.
_CONTEST_POLICIES = ("champion-reader", "champion-history", "champion", "swift")
_PASSING_POLICY = "champion-shichinarabe"
SHIPPED = (*_CONTEST_POLICIES, _PASSING_POLICY)
# Every table size divides it. A play-off then takes about a tenth of a second.
_PLAY_OFF_GAMES = 8400


def shipped_file(name: str) -> Path:
    """Where a shipped policy lies."""
    return Path(checkpoints.__file__).with_name(f"{name}.safetensors")


@cache
def built_in(name: str) -> Agent:
    """A heuristic or a shipped policy. Everyone shares it, so it is only to be played."""
    if name in HEURISTICS:
        return Heuristic(name)
    policy = read_policy(shipped_file(name))
    policy.name = name
    return policy


@cache
def best_agent(
    rules: Rules, knows: Knowledge = Knowledge.MOVES, *, players: int = 4, compiled: bool = False
) -> Agent:
    """The strongest built-in agent that does not search, and needs no more than a view `knows`.

    With `compiled`, it is one that the compiled loop plays. It is shared, as by `built_in`.
    """
    names: tuple[str, ...]
    if replace(rules, opening=CONTEST.opening) == CONTEST:
        names = _CONTEST_POLICIES
    elif rules == PRESETS["shichinarabe"]:
        names = (_PASSING_POLICY, "miser")
    else:
        names = _play_off(rules, max(min(players, most_players(rules)), MIN_PLAYERS))
    able = (agent for agent in map(built_in, names) if needs(agent).knowledge <= knows)
    return next(agent for agent in able if in_loop(agent) or not compiled)


@cache
def _play_off(rules: Rules, players: int) -> tuple[str, ...]:
    """The agents that might be best, by their smallest lead over another, as `compare` has it.

    No policy was trained for these rules, and no simple rule tells where passing by choice pays.
    """
    names = ["blocker", "smarty"]
    if rules.passes:
        names += ["miser", _PASSING_POLICY] if rules.deck == CONTEST.deck else ["miser"]
    numbers = np.arange(_PLAY_OFF_GAMES)
    own_seat = np.arange(MAX_PLAYERS) == numbers[:, None] % players

    @cache
    def wins(name: str, rival: str) -> int:
        games = Games.dealt(stream(0, "play-off"), numbers, players, rules, numbers // players)
        Seating(games, [built_in(rival), built_in(name)], own_seat.astype(np.int64)).run()
        return int(np.count_nonzero(games.state["winner"] == numbers % players))

    worst = {a: min(wins(a, b) - wins(b, a) for b in names if b != a) for a in names}
    return tuple(sorted(names, key=lambda name: -worst[name]))
