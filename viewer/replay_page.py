"""A recorded game as one HTML page that needs no other file and no network."""

import os
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path

from ..agents.agent import check_rules
from ..agents.loading import AgentLike, load
from ..agents.shipped import best_agent
from ..rules.records import Record
from ..rules.variants import CONTEST
from ..support.errors import UserError
from ..support.outputs import check_output, is_ours, write_output
from ..support.tabular import printable
from ..support.templates import templates
from ..support.writing import unused_path
from .explanations import Explanation
from .hints import advice, opinion
from .moments import Json, layout, moments
from .positions import choices, is_whole, recorded_game
from .sitting import called

_KIND = "replay"


class ReplayPath(type(Path())):  # type: ignore[misc]  # Python 3.11 cannot subclass Path itself.
    """The path of a replay page, which a notebook shows as the page."""

    def _repr_html_(self) -> str | None:
        if not is_ours(self, _KIND):  # Paths made from it, such as its parent, share its class.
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

    `game` counts from 1. `agent` is by default the best built-in one for its rules. With `seat`,
    the page follows that seat, and holds only what it saw. Returns the page's path, which by
    default is a new one under runs/. A notebook shows it as the page itself.
    """
    file = Path(file)
    record = recorded_game(file, game)
    players, rules = record.game.players, record.game.rules
    if seat is not None and not (is_whole(seat) and 0 <= seat < players):
        raise UserError(f"The game has no seat {seat!r}. Choose one from 0 to {players - 1}.")
    if out:
        check_output(Path(out), kind=_KIND)
    asked = best_agent(rules, players=players) if agent is None else load(agent)
    check_rules(asked, rules)
    seat = None if seat is None else int(seat)
    title, weigh = f"{file.name}, game {game}", partial(advice, asked, record.game)
    text = replay_html(record, title, asked.name, opinions(record, weigh, seat), seat)
    page = Path(out) if out else unused_path(Path("runs", f"{file.stem}-game-{game}.html"))
    write_output(page, text, kind=_KIND)
    return ReplayPath(page)


def opinions(
    record: Record, weigh: Callable[[int], Explanation], seat: int | None
) -> dict[int, Json]:
    """What is made of each choice of a game, or of one seat's, by the number of its move."""
    history = record.game.history
    moves = (move for move in choices(record.game) if seat in (None, history[move - 1][0]))
    return {move: opinion(weigh(move)) for move in moves}


def replay_html(
    record: Record,
    title: str,
    agent: str,
    weighed: dict[int, Json],
    seat: int | None,
    back: str = "",
) -> str:
    """A replay page. With `seat` it holds only what that seat saw, and `back` leads to a table."""
    game, names = record.game, called(record.agents, seat)
    shown = {
        "title": title if game.rules == CONTEST else f"{title} ({game.rules})",
        "names": record.agents,
        "called": names,
        "viewer": seat,
        "deck": layout(game.rules.deck),
        "moments": moments(game, names, seat),
        "agent": agent,
        "choices": weighed,
    }
    page = templates(__package__).get_template("replay.html")
    return printable(page.render(game=shown, rules=game.rules, back=back))
