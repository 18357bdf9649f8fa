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


def table_text(table: Iterable[Card], stranded: Iterable[Card] = ()) -> Text:
    """Four rows, one a suit from ace to king, with a dot for each card that is not laid.

    Cards that no run has reached, the `stranded` ones, are dim and in lower case.
    """
    shown = {card: card_text(card) for card in table}
    shown |= {card: Text.assemble((card.lower(), "dim")) for card in stranded}
    empty = Text.assemble((" .", "dim"))
    rows = []
    for suit in SUITS:
        spots = [shown.get(card, empty) for card in CARDS if card.suit == suit]
        rows.append(Text(f"{SUIT_NAMES[suit]:<10}") + Text(" ").join(spots))
    return Text("\n").join(rows)
