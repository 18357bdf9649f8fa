"""A game turn by turn, as a table shows it. Pages draw these, and so need to know no rules."""

from dataclasses import dataclass

from ..render.scene import is_out
from ..rules.cards import Card, Move, cards_in
from ..rules.game import Game


@dataclass(frozen=True, kw_only=True)
class Seat:
    """One seat at one moment."""

    hand: tuple[Card, ...] | None
    """None if it is hidden."""
    size: int
    passes_left: int | None
    """None under forced play."""
    place: int | None
    out: bool
    """Whether it ran out of passes, so that its hand lies on the table."""
    latest: Move | None
    """What it did on its latest turn."""


@dataclass(frozen=True, kw_only=True)
class Moment:
    """A game between two turns."""

    table: tuple[Card, ...]
    stranded: tuple[Card, ...]
    """The cards on the table that no run has reached yet."""
    seats: tuple[Seat, ...]
    mover: int | None
    """The seat that has just moved."""
    turn: int | None
    """The seat that moves next. None once the game is over."""
    legal: tuple[Move, ...]
    """What that seat may do. Empty if its hand is hidden."""


def legal_moves(game: Game) -> tuple[Move, ...]:
    """The playable cards of the seat on turn, then the pass if it may pass."""
    return (*game.playable, "pass") if game.may_pass else game.playable


def moments(game: Game, viewer: int | None = None) -> list[Moment]:
    """The game before its first turn and after each one. A `viewer` sees only its own hand."""
    again = game.after(0)
    latest: dict[int, Move] = {}
    found = [_moment(again, viewer, None, latest)]
    for seat, card in game.history:
        again.play(card)
        latest[seat] = card or "pass"
        found.append(_moment(again, viewer, seat, latest))
    return found


def _moment(game: Game, viewer: int | None, mover: int | None, latest: dict[int, Move]) -> Moment:
    seats = (
        Seat(
            hand=hand if viewer in (None, seat) else None,
            size=len(hand),
            passes_left=game.passes_left[seat] if game.rules.passes else None,
            place=game.places[seat],
            out=is_out(game, seat),
            latest=latest.get(seat),
        )
        for seat, hand in enumerate(game.hands)
    )
    return Moment(
        table=game.table,
        stranded=cards_in(game.state.stranded),
        seats=tuple(seats),
        mover=mover,
        turn=game.turn if game.winner is None else None,
        legal=legal_moves(game) if viewer in (None, game.turn) else (),
    )
