"""A recorded game as one HTML page that needs no other file and no network."""

import os
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, PackageLoader

from ..agents.loading import AgentLike, load
from ..support.errors import UserError
from ..support.files import read_bytes, unused_path, write_atomically
from .explanations import explain
from .positions import choices, recorded_game

REDEALS = 4000
# A page that starts like this was made here, so it can be made again and may be replaced.
_SIGNATURE = b'<!doctype html>\n<meta name="generator" content="sevens replay">'


def replay(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    game: int = 1,
    agent: AgentLike = "champion",
) -> Path:
    """Write a page for one game of a record file, with what `agent` makes of each choice.

    `game` counts from 1. Returns the page's path, which by default is a new one under runs/.
    """
    file = Path(file)
    record = recorded_game(file, game)
    page = Path(out) if out else unused_path(Path("runs", f"{file.stem}-game-{game}.html"))
    if page.is_dir() or (page.exists() and read_bytes(page, len(_SIGNATURE)) != _SIGNATURE):
        raise UserError(f"{page} exists and is not a replay page. Choose another --out.")
    asked = load(agent)
    weighed = [
        explain(asked, record.game, move=move, redeals=REDEALS) for move in choices(record.game)
    ]
    shown = {
        "title": f"{file.name}, game {game}",
        "names": record.agents,
        "hands": record.game.deal,
        "moves": [{"seat": seat, "card": card} for seat, card in record.game.history],
        "agent": asked.name,
        "redeals": REDEALS,
        "choices": {
            one.move: {"choice": one.choice, "cards": [asdict(card) for card in one.cards]}
            for one in weighed
        },
    }
    templates = Environment(loader=PackageLoader(__package__), autoescape=True)
    write_atomically(page, templates.get_template("replay.html").render(game=shown))
    return page
