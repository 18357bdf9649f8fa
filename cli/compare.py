"""`sevens compare`."""

from ..support.progress import showing_progress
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
    players: int = 4,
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
        The table size.
    margin
        The difference in win rate that counts as equal: 0.005 is half a point.
    error
        The largest chance of a wrong verdict.
    games
        Stop undecided after this many games; by default, never.
    """
    from ..league import compare

    names = [first, second] if against is None else [first, second, against]
    agents = [flags.load_one(name, move_timeout) for name in names]
    with showing_progress(None, command=True) as advance:
        result = compare(
            agents[0],
            agents[1],
            against=None if against is None else agents[2],
            players=players,
            margin=margin,
            error=error,
            games=games,
            seed=seed,
            threads=threads,
            rules=rule_flags.chosen(),
            record=record,
            progress=advance,
        )
    show_result(result, json=json)
