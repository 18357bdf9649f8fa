"""A game as a small HTML table, which is how a notebook shows a `Game`."""

from itertools import groupby

from .cards import SUITS, Card, cards_in
from .core import NO_WINNER, State

_SUIT_SIGNS = dict(zip(SUITS, "♣♦♥♠", strict=True))
_CARD_STYLE = (
    "display:inline-block;width:2.4em;margin:1px;padding:.3em 0;border-radius:4px;text-align:center"
)


def game_html(game: State) -> str:
    """The table, with every hand face up below it."""
    laid = cards_in(game.table)
    suits = (suit for _, suit in groupby(cards_in(game.rules.deck), key=lambda card: card.suit))
    lines = ["".join(_card(card if card in laid else None) for card in suit) for suit in suits]
    for seat in range(game.players):
        hand = "".join(map(_card, cards_in(game.hands[seat] & ~game.table)))
        lines.append(f'<div style="margin-top:.5em">{_caption(game, seat)}</div>{hand}')
    felt = "display:inline-block;padding:1em;border-radius:8px;background:#1b5e3b;color:#fff"
    return f'<div style="{felt}">{"".join(f"<div>{line}</div>" for line in lines)}</div>'


def _card(card: Card | None) -> str:
    if card is None:
        return f'<span style="{_CARD_STYLE};background:#0002">&nbsp;</span>'
    ink = "#c01818" if card.suit in "DH" else "#111"
    face = card[0].replace("T", "10") + _SUIT_SIGNS[card.suit]
    return f'<span style="{_CARD_STYLE};background:#fff;color:{ink}">{face}</span>'


def _caption(game: State, seat: int) -> str:
    facts = [f"Seat {seat}"]
    if game.places[seat]:
        facts.append(f"place {game.places[seat]}")
    elif game.rules.passes:
        facts.append(f"passes left: {game.passes_left[seat]}")
    if seat == game.turn and game.winner == NO_WINNER:
        facts.append("<b>on turn</b>")
    return ", ".join(facts)
