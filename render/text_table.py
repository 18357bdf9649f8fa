"""Cards and the table as terminal text, in colour where there is any."""

from collections.abc import Iterable

from rich.text import Text

from ..rules.cards import CARDS, SUITS, Card

SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
RED_SUITS = "DH"


def card_text(card: Card) -> Text:
    """A card's two-letter name, red or black on white."""
    ink = "red3" if card.suit in RED_SUITS else "grey0"
    return Text.assemble((card, f"bold {ink} on grey100"))


def table_text(table: Iterable[Card]) -> Text:
    """Four rows, one a suit from ace to king, with a dot for each card that is not laid."""
    laid = set(table)
    rows = []
    for suit in SUITS:
        places = [
            card_text(card) if card in laid else Text.assemble((" .", "dim"))
            for card in CARDS
            if card.suit == suit
        ]
        rows.append(Text(f"{SUIT_NAMES[suit]:<10}") + Text(" ").join(places))
    return Text("\n").join(rows)
