"""Cards, their names, and sets of cards as bit masks.

A card's index is 13 x suit + rank - 1. A set of cards is an integer with those bits set:

    bit   0 1 2 3 4 5   6   7 8 9 10 11 12 | 13 ... 25 | 26 ... 38 | 39 ... 51
    card  A 2 3 4 5 6   7   8 9 T  J  Q  K | diamonds  | hearts    | spades
          <- low arm        high arm ->
"""

from collections.abc import Iterable, Iterator
from functools import cache
from numbers import Integral
from typing import Literal

from ..support.errors import UserError

RANKS = "A23456789TJQK"
SUITS = "CDHS"
PASS = 52
ACTIONS = 53

DECK = (1 << 52) - 1
ACES = 1 | 1 << 13 | 1 << 26 | 1 << 39
LOW_ARMS = ACES * 0b111111
SEVENS = ACES << 6
HIGH_ARMS = LOW_ARMS << 7
SUIT = (1 << 13) - 1
# A smaller deck drops suits from the end of this list.
DECK_SUITS = "DHSC"


class Card(str):
    """A card's name, such as "7D", that also knows its rank and suit."""

    __slots__ = ()

    @property
    def rank(self) -> int:
        """From 1 for an ace to 13 for a king."""
        return RANKS.index(self[0]) + 1

    @property
    def suit(self) -> str:
        """One of C, D, H and S."""
        return self[1]

    @property
    def action(self) -> int:
        """The card's index, from 0 to 51."""
        return _INDEX[self]


Move = Card | Literal["pass"]

CARDS = tuple(Card(rank + suit) for suit in SUITS for rank in RANKS)
_INDEX: dict[str, int] = {card: index for index, card in enumerate(CARDS)}


def card_index(card: object) -> int:
    """The index of a card given by index or by name, in either case and with 10 or T for ten."""
    if isinstance(card, str):
        index = _INDEX.get(card.strip().upper().replace("10", "T"))
        if index is not None:
            return index
    elif isinstance(card, Integral) and not isinstance(card, bool) and 0 <= int(card) < PASS:
        return int(card)
    raise UserError(f"{card!r} is not a card. Write a value of {RANKS}, then a suit of {SUITS}.")


def action_index(action: object) -> int:
    """The index of a card as `card_index` takes it, or of a pass given as `PASS` or "pass"."""
    if isinstance(action, str):
        return PASS if action.strip().lower() == "pass" else card_index(action)
    return PASS if isinstance(action, Integral) and action == PASS else card_index(action)


def action_name(action: int) -> Move:
    """An action's card, or "pass"."""
    return "pass" if action == PASS else CARDS[action]


@cache
def deck_of(suits: int, ranks: int) -> int:
    """The mask of a deck. Its ranks lie around the seven, with any odd one above."""
    suit = (1 << ranks) - 1 << 6 - (ranks - 1) // 2
    return sum(suit << 13 * SUITS.index(name) for name in DECK_SUITS[:suits])


def cards_behind(card: Card, deck: int = DECK) -> list[Card]:
    """What players mean by "behind" a card: those that cannot be laid before it."""
    suit = (other for other in cards_in(deck) if other.suit == card.suit and other != card)
    return [other for other in suit if min(other.rank, 7) <= card.rank <= max(other.rank, 7)]


def mask_of(cards: Iterable[object]) -> int:
    """The mask of cards given by name or index."""
    return sum({1 << card_index(card) for card in cards})


def indices_in(mask: int) -> Iterator[int]:
    """The indices of a mask's cards, lowest first."""
    mask = int(mask)
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def cards_in(mask: int) -> tuple[Card, ...]:
    """A mask's cards, lowest index first."""
    mask, of = int(mask), _cards_of_a_suit
    return of(mask & SUIT) + of(mask & SUIT << 13) + of(mask & SUIT << 26) + of(mask & SUIT << 39)


@cache
def _cards_of_a_suit(mask: int) -> tuple[Card, ...]:
    return tuple(CARDS[index] for index in indices_in(mask))
