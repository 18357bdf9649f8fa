"""Cards and the table as terminal text, in colour where there is any."""

from collections.abc import Iterable
from itertools import groupby

from rich.text import Text

from ..rules.cards import Card, cards_in

SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
RED_SUITS = "DH"


def card_text(card: Card) -> Text:
    """A card's two-letter name, red or black on white."""
    ink = "red3" if card.suit in RED_SUITS else "grey0"
    return Text.assemble((card, f"bold {ink} on grey100"))


def table_text(deck: int, table: Iterable[Card], stranded: Iterable[Card] = ()) -> Text:
    """A row for each suit of the deck, with a dot for each card that is not laid.

    Cards that no run has reached, the `stranded` ones, are dim and in lower case.
    """
    shown = {card: card_text(card) for card in table}
    shown |= {card: Text.assemble((card.lower(), "dim")) for card in stranded}
    empty = Text.assemble((" .", "dim"))
    rows = []
    for suit, cards in groupby(cards_in(deck), key=lambda card: card.suit):
        spots = [shown.get(card, empty) for card in cards]
        rows.append(Text(f"{SUIT_NAMES[suit]:<10}") + Text(" ").join(spots))
    return Text("\n").join(rows)
