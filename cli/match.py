"""`sevens match`."""

from . import flags
from .summaries import show_result
from .watchdog import watchdog


@watchdog()
def command(
    *agents: str,
    games: int = 100_000,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    move_timeout: flags.MoveTimeout = 5.0,
    record: flags.Record = None,
    json: flags.Json = False,
) -> None:
    """Play one table of agents, and give each one's win rate with a 95% interval.

    Each deal is replayed with the line-up rotated through every seat.

    Parameters
    ----------
    agents
        3 to 7 agents, one for each seat: built-in names, policy files, run folders, bot folders
        or my_bot.py:name.
    games
        How many games to play, rounded up to whole deals.
    """
    from ..league import match

    players = flags.load_all(agents, move_timeout)
    result = match(
        players, games, seed=seed, threads=threads, rules=rule_flags.chosen(), record=record
    )
    show_result(result, json=json)
