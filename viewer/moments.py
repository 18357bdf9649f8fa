"""A game turn by turn, as pages draw it and the terminal tells it. So they need know no rules."""

from collections.abc import Sequence
from typing import Any

from ..render.scene import is_out
from ..rules.cards import Move, cards_in
from ..rules.game import Game
from .words import YOU, ending, event, what_to_do

Json = dict[str, Any]


def legal_moves(game: Game) -> tuple[Move, ...]:
    """The playable cards of the seat on turn, then the pass if it may pass."""
    return (*game.playable, "pass") if game.may_pass else game.playable


def layout(deck: int) -> Json:
    """A deck's suits and ranks. They are kept apart, so that a page names no hidden card."""
    ranks, suits = zip(*cards_in(deck), strict=True)
    return {"suits": [*dict.fromkeys(suits)], "ranks": [*dict.fromkeys(ranks)]}


def moments(game: Game, called: Sequence[str], viewer: int | None = None) -> list[Json]:
    """The game before its first turn and after each one. A `viewer` sees only its own hand."""
    found, was_stuck = [], False
    for now in game.replay():
        over = now.winner is not None
        latest = {seat: card or "pass" for seat, card in now.history}
        mover = now.history[-1][0] if latest else None
        shown = viewer in (None, now.turn) and not over
        found.append({
            "table": now.table,
            "stranded": cards_in(now.state.stranded),
            "seats": [_seat(now, seat, viewer, latest.get(seat)) for seat in range(now.players)],
            "mover": mover,
            "event": "" if mover is None else event(now, called[mover], was_stuck=was_stuck),
            "turn": None if over else now.turn,
            "legal": legal_moves(now) if shown else (),
            "duty": what_to_do(now) if shown and called[now.turn] == YOU else "",
            "ending": ending(now, called) if over else "",
        })  # fmt: skip
        was_stuck = not now.playable
    return found


def _seat(game: Game, seat: int, viewer: int | None, latest: str | None) -> Json:
    hand = game.hands[seat]
    return {
        "hand": hand if viewer in (None, seat) else None,
        "size": len(hand),
        "passes_left": game.passes_left[seat] if game.rules.passes else None,
        "place": game.places[seat],
        "out": is_out(game, seat),
        "latest": latest,
    }
