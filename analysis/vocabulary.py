"""What a card player might say of one move beside another.

The cards *behind* a card are those that cannot be laid before it: the 9 to the king behind an 8.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..rules.cards import (
    ACES,
    ACTIONS,
    CARDS,
    DECK,
    HIGH_ARMS,
    LOW_ARMS,
    PASS,
    cards_behind,
    mask_of,
)
from ..support.compiled import Flags, Ints

_BEHIND = np.array([*(mask_of(cards_behind(card)) for card in CARDS), 0], np.int64)
_NEXT = _BEHIND & np.array([0b101 << action >> 1 for action in range(ACTIONS)], np.int64)


class Moves:
    """Actions, each in its own position, by what the seat on turn can see of them."""

    def __init__(self, actions: Ints, hands: Ints, tables: Ints, deck: int = DECK) -> None:
        actions = actions.astype(np.int64)
        self.passes: Flags = actions == PASS
        self.suit, self.rank = actions // 13, actions % 13 + 1
        self.distance = np.abs(self.rank - 7)
        behind, hidden = _BEHIND[actions] & deck, deck & ~hands & ~tables
        self.is_end: Flags = behind == 0
        """Whether it is the last card of its arm: in the full deck, an ace or a king."""
        self.own_cards = behind & hands
        """The seat's cards that are behind it."""
        self.gap_cards = behind & hidden & _on_the_way_to(hands)
        """The others' cards behind it that must be laid before the seat's own can be."""
        self.own, self.gaps = np.bitwise_count(self.own_cards), np.bitwise_count(self.gap_cards)
        self.others = np.bitwise_count(behind & hidden)
        self.spare = self.others - self.gaps
        self.opens: Flags = _NEXT[actions] & hidden != 0
        ends = sum(1 << card for card in range(PASS) if not _BEHIND[card] & deck)
        self.own_end: Flags = self.own_cards & ends != 0
        self.suit_length = np.bitwise_count(hands >> 13 * self.suit & 0x1FFF)


def _on_the_way_to(hands: Ints) -> Ints:
    """A hand's cards, and every card between them and their sevens."""
    low, high = hands & LOW_ARMS, hands & HIGH_ARMS
    for _ in range(5):
        low, high = low | low << 1 & LOW_ARMS, high | high >> 1 & HIGH_ARMS
    return low | high


Trait = Callable[[Moves], Flags]


@dataclass(frozen=True)
class Contrast:
    """A way in which one move may differ from another in the same position."""

    words: str
    """What an agent does that makes the one move and not the other."""
    opposite: str
    """What it does if it makes the other."""
    fits: Callable[[Moves, Moves], Flags]
    loose: bool = False
    """Whether it says so little that it is only used where it fits nearly all that is left."""

    def turned(self) -> "Contrast":
        """The same contrast, seen from the other move."""
        fits = self.fits
        return Contrast(self.opposite, self.words, lambda one, other: fits(other, one), self.loose)


def _among(attribute: str, *values: int) -> Trait:
    wanted = np.isin(np.arange(14), values)
    return lambda moves: wanted[getattr(moves, attribute)]


def _inner(distance: int) -> Trait:
    return lambda moves: (moves.distance == distance) & ~moves.is_end


_RANK_NAMES = (
    *("an ace", "a two", "a three", "a four", "a five", "a six", "a seven"),
    *("an eight", "a nine", "a ten", "a jack", "a queen", "a king"),
)
_SUIT_NAMES = ("a club", "a diamond", "a heart", "a spade")

# Each card is exactly one of these.
_BY_DISTANCE: dict[str, Trait] = {
    "a seven": _inner(0),
    "a six or eight": _inner(1),
    "a five or nine": _inner(2),
    "a four or ten": _inner(3),
    "a three or jack": _inner(4),
    "a two or queen": _inner(5),
    "an ace or king": lambda m: m.is_end,
}
_STOPPER = "with nothing of its own behind it"
_FOLLOWED = "that its own cards follow directly"
_GAPPED = "with its own cards behind a gap"
# What may lie behind a card that is no ace or king.
_CLAUSES: dict[str, Trait] = {
    _STOPPER: lambda m: (m.own == 0) & ~m.is_end,
    "with its own ace or king behind it": lambda m: m.own_end,
    _FOLLOWED: lambda m: (m.own > 0) & (m.gaps == 0),
    _GAPPED: lambda m: m.gaps > 0,
    "with its own cards behind it": lambda m: m.own > 0,
    "that opens nothing for the others": lambda m: ~m.opens & ~m.is_end,
}
# Each card is also exactly one of these.
_BY_USE: dict[str, Trait] = {
    "an ace or king": lambda m: m.is_end,
    **{f"a card {clause}": _CLAUSES[clause] for clause in (_STOPPER, _FOLLOWED, _GAPPED)},
}
_CARDS: dict[str, Trait] = {
    **{name: _among("rank", rank) for rank, name in enumerate(_RANK_NAMES, start=1)},
    **_BY_DISTANCE,
    "a court card": _among("rank", 11, 12, 13),
    "a card": lambda m: ~m.passes,
}
_PAIRS: dict[str, Trait] = {
    "two cards with nothing of its own behind them": lambda m: m.own == 0,
    "two cards that its own follow directly": _CLAUSES[_FOLLOWED],
    "two cards with its own behind a gap": _CLAUSES[_GAPPED],
}
# For each number that `Moves` has: the card with more of it, and the card with less.
_MEASURES = {
    "distance": ("farther from the seven", "nearer to the seven"),
    "own": ("with more of its own behind it", "with fewer of its own behind it"),
    "gaps": ("with more gaps to fill", "with fewer gaps to fill"),
    "spare": ("that frees more cards past its own", "that frees fewer cards past its own"),
    "suit_length": ("from its longer suit", "from its shorter suit"),
    "rank": ("of higher rank", "of lower rank"),
}


def contrasts() -> Iterator[Contrast]:
    """Everything that can be said, with narrow wordings before the wider ones that hold them."""
    for card, is_card in _CARDS.items():
        for clause, holds in _CLAUSES.items():
            yield from _about(f"{card} {clause}", _both(is_card, holds))
        if card != "a card":
            yield from _about(card, is_card)
    for (one, is_one), (other, is_other) in combinations(_BY_USE.items(), 2):
        yield Contrast(_before(one, other), _before(other, one), _are(is_one, is_other))
    for measure, (more, less) in _MEASURES.items():
        for pair, trait in _PAIRS.items():
            of_two = f"of {pair}, lays the one"
            yield Contrast(f"{of_two} {more}", f"{of_two} {less}", _more(measure, trait))
        fits = _more(measure, _CARDS["a card"])
        yield Contrast(f"prefers the card {more}", f"prefers the card {less}", fits, loose=True)
    # The rules treat the suits alike, so a taste for one is mostly a way of breaking ties.
    for suit, card in enumerate(_SUIT_NAMES):
        yield from (replace(each, loose=True) for each in _about(card, _among("suit", suit)))
    yield Contrast("passes by choice", "lays a card instead of passing", _passes, loose=True)


def cases(first: Moves, second: Moves) -> dict[str, Flags]:
    """Wordings of which exactly one fits each disagreement, to break a habit down."""
    found: dict[str, Flags] = {}
    for card, is_card in _BY_DISTANCE.items():
        found[f"passes to keep {card}"] = first.passes & is_card(second)
        found[f"lays {card} instead of passing"] = second.passes & is_card(first)
    for laid, is_laid in _BY_USE.items():
        for kept, is_kept in _BY_USE.items():
            found[_before(laid, kept)] = _are(is_laid, is_kept)(first, second)
    return found


def said_of(deck: int, words: str) -> str:
    """A wording for a deck whose arms may end before the ace and the king."""
    return words if deck & ACES else words.replace("ace or king", "end card")


def _about(card: str, trait: Trait) -> Iterator[Contrast]:
    def keeps(one: Moves, other: Moves) -> Flags:
        return one.passes & trait(other)

    lays = _are(trait, lambda moves: ~trait(moves))
    yield Contrast(f"is quick to lay {card}", f"holds back {card}", lays)
    yield Contrast(f"passes to keep {card}", f"lays {card} instead of passing", keeps)


def _both(one: Trait, other: Trait) -> Trait:
    return lambda moves: one(moves) & other(moves)


def _before(laid: str, kept: str) -> str:
    return f"lays {laid} rather than {'another' if kept == laid else kept}"


def _are(laid: Trait, kept: Trait) -> Callable[[Moves, Moves], Flags]:
    return lambda one, other: ~one.passes & ~other.passes & laid(one) & kept(other)


def _more(measure: str, trait: Trait) -> Callable[[Moves, Moves], Flags]:
    alike = _are(trait, trait)
    return lambda one, other: alike(one, other) & (getattr(one, measure) > getattr(other, measure))


def _passes(one: Moves, _: Moves) -> Flags:
    return one.passes
