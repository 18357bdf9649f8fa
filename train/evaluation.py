"""Measuring a policy alone among copies of a fixed agent."""

from pathlib import Path

from ..agents import Agent, load
from ..agents.agent import check_rules
from ..agents.loading import renamed
from ..agents.names import located
from ..exact import nash_conv
from ..league import PlayerResult, match
from ..support.errors import UserError
from ..support.progress import unseen
from .settings import Settings, rules_of

# Matches never use a training deal. These seeds also keep apart the deals that a run is watched
# on, those that pick the best of several policies, and those that score the pick. They are large
# so that a user's own matches are fresh too.
WATCHING_SEED, CHOOSING_SEED, FRESH_SEED = 2**40, 2**40 + 1, 2**40 + 2


def evaluation_players(settings: Settings) -> int:
    """The table size that a run is measured at: its own nearest to four."""
    return min(settings.players, key=lambda players: abs(players - 4))


def load_rivals(settings: Settings, origin: Path = Path()) -> list[Agent]:
    """The agents of `eval_opponents`. Names head the logs' columns, so no two may share one."""
    rivals: dict[str, Agent] = {}
    for name in dict.fromkeys(settings.eval_opponents):
        rival = load(found := located(name, origin))
        label = name if rival.name == found else rival.name
        if label in rivals:
            raise UserError(f"Two of eval_opponents are called {label}. Give each its own label.")
        check_rules(rival, rules_of(settings))
        rivals[label] = renamed(rival, label)
    return list(rivals.values())


def exact_nash_conv(policy: Agent, settings: Settings) -> float:
    """The policy's distance from equilibrium. Like a win rate, it counts first places."""
    players, rules = evaluation_players(settings), rules_of(settings)
    return nash_conv(policy, players, rules=rules, progress=unseen).nash_conv


def among(
    policy: Agent, rival: Agent, settings: Settings, games: int, seed: int, threads: int | None
) -> PlayerResult:
    """The policy's result among copies of `rival`."""
    lineup = [policy] + [rival] * (evaluation_players(settings) - 1)
    return match(lineup, games, seed=seed, threads=threads, rules=rules_of(settings)).players[0]
