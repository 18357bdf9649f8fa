"""`sevens compare`."""

from dataclasses import asdict

from . import flags, tables
from .output import print_json, progress_bar

_VERDICTS = {
    "better": "{0} is better than {1}.",
    "worse": "{0} is worse than {1}.",
    "equal": "{0} and {1} are equal to within {margin:g} points.",
    "undecided": "Undecided: {0} and {1} need more --games, or a wider --margin.",
}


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
    opening: flags.Opening = "7D",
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
    with progress_bar(None) as advance:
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
            opening=opening,
            record=record,
            progress=advance,
        )
    if json:
        return print_json(asdict(result))
    table = tables.table("Agent", "Among", "Wins", "Faults")
    for side in result.sides:
        faults = tables.fault_list(side.fault_kinds)
        table.add_row(side.agent, side.among, f"{side.win_rate:.2%}", faults)
    tables.show(
        table,
        _VERDICTS[result.verdict].format(*(s.agent for s in result.sides), margin=100 * margin),
        f"The difference is {100 * result.difference:+.2f} points "
        f"({100 * result.low:+.2f} to {100 * result.high:+.2f}), after {result.games:,} games.",
        f"This test errs at most {100 * error:g}% of the time.",
    )
