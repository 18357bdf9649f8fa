"""`sevens play`."""

import secrets
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from ..rules.options import table_sizes
from ..support.errors import UserError
from ..support.files import write_atomically
from . import flags
from .output import console

if TYPE_CHECKING:
    from ..viewer.sitting import Sitting


def command(
    *agents: str,
    players: int | None = None,
    games: int | None = None,
    hints: str | None = None,
    seed: int | None = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    move_timeout: flags.MoveTimeout = 5.0,
    record: Path | None = None,
    web: bool = False,
    port: int | None = None,
    no_browser: bool = False,
) -> None:
    """Play against agents in the terminal, or in a browser.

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
    web
        Play on a card table in your browser. Only this machine can reach it.
    port
        With --web, the port to listen on; by default, any free one.
    no_browser
        With --web, print the table's address and open no browser.
    """
    from ..viewer.default_agent import default_agent
    from ..viewer.sitting import Sitting
    from ..viewer.terminal_game import TerminalGame

    rules = rule_flags.chosen()
    if not web and (port is not None or no_browser):
        raise UserError("--port and --no-browser are for a game in the browser. Add --web.")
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
    if web:
        _serve(sitting, port or 0, opens_browser=not no_browser)
    else:
        TerminalGame(sitting, console()).play()
    if sitting.record and sitting.finished:
        console().print(f"The finished games are in {sitting.record}.")


def _serve(sitting: "Sitting", port: int, *, opens_browser: bool) -> None:
    """Serve the table until Ctrl-C."""
    import webbrowser

    from ..viewer.terminal_game import score_text
    from ..viewer.web_game import address, web_server

    with web_server(sitting, port) as server, suppress(KeyboardInterrupt):
        table = address(server.port)
        print(f"The table is at {table}")
        print(f"Ctrl-C closes it. --seed {sitting.seed} deals these hands again.", flush=True)
        if opens_browser:  # Some browsers return only once they are closed.
            Thread(target=webbrowser.open, args=[table], daemon=True).start()
        server.serve_forever()
    console().print("\nGoodbye.", score_text(sitting), sep="\n")


def _check_new(record: Path) -> None:
    """Refuse now, and not after a whole game, a file that exists or cannot be written."""
    from ..league.recording import check_unused

    check_unused(record)
    # Under another name, so as not to touch what another sitting may be saving at this moment.
    trial = record.with_name(f".{secrets.token_hex(4)}.partial")
    write_atomically(trial, "")
    trial.unlink()
