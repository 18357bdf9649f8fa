"""Measuring a policy alone among copies of a fixed agent."""

from ..agents import Agent
from ..league import PlayerResult, match
from .settings import Settings

# Matches never use a training deal. These seeds also keep apart the deals that a run is watched
# on, those that pick the best of several policies, and those that score the pick. They are large
# so that a user's own matches are fresh too.
WATCHING_SEED, CHOOSING_SEED, FRESH_SEED = 2**40, 2**40 + 1, 2**40 + 2


def evaluation_players(settings: Settings) -> int:
    """The table size that a run is measured at: its own nearest to four."""
    return min(settings.players, key=lambda players: abs(players - 4))


def among(
    policy: Agent, rival: Agent, settings: Settings, games: int, seed: int, threads: int | None
) -> PlayerResult:
    """The policy's result among copies of `rival`."""
    lineup = [policy] + [rival] * (evaluation_players(settings) - 1)
    return match(lineup, games, seed=seed, threads=threads, opening=settings.opening).players[0]
