"""`sevens compare`."""

from . import flags
from .summaries import show_result
from .watchdog import watchdog


@watchdog()
def command(
    first: str,
    second: str,
    /,
    *,
    against: str | None = None,
    players: int | None = None,
    margin: float = 0.005,
    error: float = 0.05,
    games: int | None = None,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    move_timeout: flags.MoveTimeout = 5.0,
    record: flags.Record = None,
    json: flags.Json = False,
) -> None:
    """Play paired deals until one agent is better, worse, or equal within a margin.

    Parameters
    ----------
    first
        The agent that the verdict is about.
    second
        The agent to compare it with.
    against
        The agent among whose copies each plays alone; by default, each among the other's.
    players
        The table size; by default 4, if the deck allows.
    margin
        The difference in win rate that counts as equal: 0.005 is half a point.
    error
        The largest chance of a wrong verdict.
    games
        Stop undecided after this many games; by default, never.
    """
    from ..league import compare

    result = compare(
        flags.load_one(first, move_timeout),
        flags.load_one(second, move_timeout),
        against=None if against is None else flags.load_one(against, move_timeout),
        players=players,
        margin=margin,
        error=error,
        games=games,
        seed=seed,
        threads=threads,
        rules=rule_flags.chosen(),
        record=record,
    )
    show_result(result, json=json)
