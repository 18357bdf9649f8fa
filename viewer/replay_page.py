"""A recorded game as one HTML page that needs no other file and no network."""

import os
from dataclasses import asdict
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from ..agents.agent import Agent, check_rules
from ..agents.loading import AgentLike, load
from ..rules.records import Record
from ..rules.variants import CONTEST
from ..support.errors import UserError
from ..support.files import read_bytes, unused_path, write_atomically
from ..support.spelling import option
from .default_agent import default_agent
from .explanations import Explanation, explain
from .moments import moments
from .positions import choices, is_whole, recorded_game
from .words import cast_of

REDEALS = 4000
TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True)
# A page that starts like this was made here, so it can be made again and may be replaced.
_SIGNATURE = b'<!doctype html>\n<meta name="generator" content="sevens replay">'


class ReplayPath(type(Path())):  # type: ignore[misc]  # Python 3.11 cannot subclass Path itself.
    """The path of a replay page, which a notebook shows as the page."""

    def _repr_html_(self) -> str | None:
        if not _is_replay(self):  # Paths made from this one, such as its parent, share its class.
            return None
        return (
            f'<iframe srcdoc="{escape(self.read_text("utf-8"))}" sandbox="allow-scripts" '
            'title="Sevens replay" style="width: 100%; height: 760px; border: 0"></iframe>'
        )


def replay(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    game: int = 1,
    agent: AgentLike | None = None,
    seat: int | None = None,
) -> Path:
    """Write a page for one game of a record file, with what `agent` makes of each choice.

    `game` counts from 1. `agent` is by default the champion for the game's rules. With `seat`,
    the page follows that seat, and holds only what it saw. Returns the page's path, which by
    default is a new one under runs/. A notebook shows it as the page itself.
    """
    file = Path(file)
    record = recorded_game(file, game)
    players, rules = record.game.players, record.game.rules
    if seat is not None and not (is_whole(seat) and 0 <= seat < players):
        raise UserError(f"The game has no seat {seat!r}. Choose one from 0 to {players - 1}.")
    if out and Path(out).exists() and not _is_replay(Path(out)):
        raise UserError(f"{out} exists and is not a replay page. Choose another {option('out')}.")
    asked = default_agent(rules) if agent is None else load(agent)
    check_rules(asked, rules)
    seat = None if seat is None else int(seat)
    shown = replay_data(record, f"{file.name}, game {game}", asked, seat)
    page = Path(out) if out else unused_path(Path("runs", f"{file.stem}-game-{game}.html"))
    write_atomically(page, TEMPLATES.get_template("replay.html").render(game=shown))
    return ReplayPath(page)


def replay_data(record: Record, title: str, agent: Agent, seat: int | None) -> dict[str, Any]:
    """All that a replay page holds. With `seat`, that is only what this seat saw."""
    game, history = record.game, record.game.history
    weighed = [move for move in choices(game) if seat in (None, history[move - 1][0])]
    return {
        "title": title if game.rules == CONTEST else f"{title} ({game.rules})",
        "names": record.agents,
        "viewer": seat,
        "moments": [asdict(moment) for moment in moments(game, seat)],
        "agent": agent.name,
        "choices": {
            move: opinion_data(explain(agent, game, move=move, redeals=REDEALS)) for move in weighed
        },
    }


def opinion_data(told: Explanation) -> dict[str, Any]:
    """What pages show of an explanation. It names only the seat's own playable cards."""
    return {
        "choice": told.choice,
        "played": told.played,
        "cards": [asdict(row) for row in told.cards],
        "redeals": told.redeals,
        "best_place": told.best_place,
        "cast": cast_of(told.playout_players),
    }


def _is_replay(path: Path) -> bool:
    return path.is_file() and read_bytes(path, len(_SIGNATURE)) == _SIGNATURE
