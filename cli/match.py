"""`sevens match`."""

from dataclasses import asdict

from . import flags, tables
from .output import print_json, progress_bar


def command(
    *agents: str,
    games: int = 100_000,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    opening: flags.Opening = "7D",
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
    with progress_bar(games) as advance:
        result = match(
            players,
            games,
            seed=seed,
            threads=threads,
            opening=opening,
            record=record,
            progress=advance,
        )
    if json:
        return print_json(asdict(result))
    table = tables.table("Agent", "Seats", "Wins a seat", "95% interval", "Faults")
    for player in result.pooled:
        table.add_row(
            player.agent,
            str(player.seats),
            f"{player.win_rate:.2%}",
            tables.percent_range(player.low, player.high),
            tables.fault_list(player.fault_kinds),
        )
    par = 1 / len(players)
    tables.show(table, f"{result.games:,} games in {result.seconds:.2f} s. Par is {par:.2%}.")
