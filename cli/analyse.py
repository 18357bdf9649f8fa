"""`sevens analyse`."""

from pathlib import Path

from ..support.writing import unused_path
from . import flags
from .summaries import show_result
from .watchdog import watchdog


@watchdog()
def command(
    first: str,
    second: str,
    /,
    *,
    among: str | None = None,
    games: int = 100_000,
    players: int | None = None,
    out: Path | None = None,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    move_timeout: flags.MoveTimeout = 5.0,
    json: flags.Json = False,
) -> None:
    """Say in words where two agents differ, and what each habit is worth in win rate.

    Parameters
    ----------
    first
        The agent whose habits are described.
    second
        The agent that it is measured against.
    among
        The agent in every other seat; by default, the second.
    games
        How many games the first agent plays, rounded up to whole deals.
    players
        The table size; by default 4, if the deck allows.
    out
        A new or empty folder for the page and the JSON file; by default, one under runs/.
    """
    from ..analysis import analyse
    from ..analysis.report import PAGE

    names = (first, second, second if among is None else among)
    agents = {name: flags.load_one(name, move_timeout) for name in dict.fromkeys(names)}
    out = out or unused_path(Path("runs", "analysis"))
    result = analyse(
        agents[first],
        agents[second],
        among=None if among is None else agents[among],
        games=games,
        players=players,
        out=out,
        seed=seed,
        threads=threads,
        rules=rule_flags.chosen(),
    )
    show_result(result, json=json)
    print(f"Open {out / PAGE} in a browser for example positions.")
