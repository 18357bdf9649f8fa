"""`sevens play`."""

import os
import secrets
from contextlib import nullcontext, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..rules.options import table_size
from ..support.errors import UserError
from ..support.outputs import locked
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
        Your opponents, in order of play; by default, the best built-in agent for the rules. One
        agent fills a table of four.
    players
        The size of the table, you included. The agents are repeated to fill it.
    games
        Stop after this many games; by default, when you quit.
    hints
        The agent that gives hints; by default, the best built-in one for the rules.
    seed
        Chooses the deals; by default, new ones each time.
    record
        A new file in which to save the finished games, for `sevens replay`.
    web
        Play on a card table in your browser. Only the address that is printed can reach it.
    port
        With --web, the port to listen on; by default, any free one.
    no_browser
        With --web, print the table's address and open no browser.
    """
    from ..agents.shipped import best_agent
    from ..viewer.sitting import Sitting
    from ..viewer.terminal_game import TerminalGame

    rules = rule_flags.chosen()
    if not web and (port is not None or no_browser):
        raise UserError("--port and --no-browser are for a game in the browser. Add --web.")
    if games is not None and games < 1:
        raise UserError(f"--games must be 1 or more, not {games}.")
    players = table_size(len(agents) + 1 if players is None and agents[1:] else players, rules)
    named = flags.load_all(agents, move_timeout) or [best_agent(rules, players=players)]
    if len(named) >= players:
        raise UserError(f"You and {len(named)} agents need --players {len(named) + 1} or more.")
    sitting = Sitting(
        list(islice(cycle(named), players - 1)),
        rules=rules,
        # Among few seeds, a bot could find the deal from its own hand.
        seed=secrets.randbits(60) if seed is None else seed,
        adviser=flags.load_one(hints, move_timeout) if hints else None,
        games=games,
        record=record,
    )
    with locked(record, "recording") if record else nullcontext():
        if record and os.path.lexists(record):
            raise UserError(f"{record} already exists. Choose another file for --record.")
        if web:
            _serve(sitting, port or 0, opens_browser=not no_browser)
        else:
            TerminalGame(sitting, console()).play()
    if record and sitting.finished:
        console().print(f"The finished games are in {record}.")


def _serve(sitting: "Sitting", port: int, *, opens_browser: bool) -> None:
    """Serve the table until Ctrl-C."""
    from ..viewer.terminal_game import score_text
    from ..viewer.web_game import browser_opened, web_server

    server, address = web_server(sitting, port)
    browser = browser_opened(address) if opens_browser else nullcontext()
    with server, browser, suppress(KeyboardInterrupt):
        print(f"The table is at {address}")
        print(f"Ctrl-C closes it. --seed {sitting.seed} deals these hands again.", flush=True)
        server.serve_forever()
    console().print("\nGoodbye.", score_text(sitting), sep="\n")
