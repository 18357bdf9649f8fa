"""`sevens play`."""

import secrets
from itertools import cycle, islice
from pathlib import Path

from ..rules.options import table_sizes
from ..support.errors import UserError
from ..support.files import write_atomically
from . import flags
from .output import console


def command(
    *agents: str,
    players: int | None = None,
    games: int | None = None,
    hints: str | None = None,
    seed: int | None = None,
    opening: flags.Opening = "7D",
    move_timeout: flags.MoveTimeout = 5.0,
    record: Path | None = None,
) -> None:
    """Play against agents in the terminal.

    Parameters
    ----------
    agents
        Your opponents, in order of play; by default, the champion. One agent fills a table of four.
    players
        The size of the table, you included. The agents are repeated to fill it.
    games
        Stop after this many games; by default, when you quit.
    hints
        The agent that gives hints; by default, the champion.
    seed
        Chooses the deals; by default, new ones each time.
    record
        A new file in which to save the finished games, for `sevens replay`.
    """
    from ..viewer.terminal_game import Sitting

    if players is None:
        players = len(agents) + 1 if len(agents) > 1 else 4
    table_sizes(players)
    if len(agents) >= players:
        raise UserError(f"You and {len(agents)} agents need --players {len(agents) + 1} or more.")
    if games is not None and games < 1:
        raise UserError(f"--games must be 1 or more, not {games}.")
    if record:
        _check_new(record)
    names = list(islice(cycle(agents or ["champion"]), players - 1))
    opponents = flags.load_all(names, move_timeout)
    # The champion needs torch, which is slow to import, so it waits for the first hint.
    adviser = flags.load_one(hints, move_timeout) if hints else "champion"
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    Sitting(opponents, console(), adviser, seed, opening, record).play(games)


def _check_new(record: Path) -> None:
    """Refuse now, and not after a whole game, a file that exists or cannot be written."""
    if record.exists():
        raise UserError(f"{record} exists already. Choose another --record.")
    write_atomically(record, "")
    record.unlink()
