"""`sevens play`."""

import os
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
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    move_timeout: flags.MoveTimeout = 5.0,
    record: Path | None = None,
) -> None:
    """Play against agents in the terminal.

    Parameters
    ----------
    agents
        Your opponents, in order of play; by default, the champion for the rules. One agent fills a
        table of four.
    players
        The size of the table, you included. The agents are repeated to fill it.
    games
        Stop after this many games; by default, when you quit.
    hints
        The agent that gives hints; by default, the champion for the rules.
    seed
        Chooses the deals; by default, new ones each time.
    record
        A new file in which to save the finished games, for `sevens replay`.
    """
    from ..viewer.default_agent import default_agent
    from ..viewer.sitting import Sitting
    from ..viewer.terminal_game import TerminalGame

    rules = rule_flags.chosen()
    if games is not None and games < 1:
        raise UserError(f"--games must be 1 or more, not {games}.")
    if record:
        _check_new(record)
    named = flags.load_all(agents, move_timeout) or [default_agent(rules)]
    if players is None:
        players = len(named) + 1 if len(named) > 1 else 4
    table_sizes(players)
    if len(named) >= players:
        raise UserError(f"You and {len(named)} agents need --players {len(named) + 1} or more.")
    sitting = Sitting(
        list(islice(cycle(named), players - 1)),
        rules=rules,
        seed=secrets.randbelow(1_000_000) if seed is None else seed,
        adviser=flags.load_one(hints, move_timeout) if hints else None,
        games=games,
        record=record,
    )
    TerminalGame(sitting, console()).play()
    if sitting.record and sitting.finished:
        console().print(f"The finished games are in {sitting.record}.")


def _check_new(record: Path) -> None:
    """Refuse now, and not after a whole game, a file that exists or cannot be written."""
    if os.path.lexists(record):
        raise UserError(f"{record} exists already. Choose another --record.")
    # Under another name, so as not to touch what another sitting may be saving at this moment.
    trial = record.with_name(f".{secrets.token_hex(4)}.partial")
    write_atomically(trial, "")
    trial.unlink()
