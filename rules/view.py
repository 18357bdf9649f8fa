"""What one seat may see, as cards."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from .cards import CARDS, PASS, Card

Turn = tuple[int, Card | None]


@dataclass(frozen=True)
class View:
    """One seat's knowledge of a game. Seats count from the viewer: 0 is you, 1 plays next."""

    hand: tuple[Card, ...]
    """Your cards, lowest index first."""
    table: tuple[Card, ...]
    """The cards laid so far, with the hands of seats that are out."""
    playable: tuple[Card, ...]
    """Your playable cards; none when it is not your turn."""
    hand_sizes: tuple[int, ...]
    """How many cards each seat holds."""
    history: tuple[Turn, ...]
    """Every turn so far, as (seat, card); the card is None for a pass."""
    ruled_out: tuple[tuple[Card, ...], ...]
    """For each seat, the cards not yet laid that its passes show it does not hold."""
    luck: int = field(default=0, repr=False, compare=False)
    """A random number that follows from the seed, the game and the move."""
    may_pass: bool = False
    """Whether you may answer `PASS`."""
    passes_left: tuple[int, ...] = ()
    """How many passes each seat has left. Under forced play, none."""
    places: tuple[int | None, ...] = ()
    """Each seat's place, from 1 for the winner, or None while it has none."""
    laid: tuple[tuple[int, Card], ...] = field(default=(), repr=False)
    """The table's cards as (seat, card), in the order in which they came, by a move or not."""
    deck: tuple[Card, ...] = field(default=CARDS, repr=False)
    """The cards that were dealt."""
    key: int = field(default=0, repr=False, compare=False)
    """A random number that stays the same for your seat through this game, and tells no more."""

    @property
    def players(self) -> int:
        """How many seats the table has."""
        return len(self.hand_sizes)

    @cached_property
    def rng(self) -> random.Random:
        """A generator for this choice. A bot that uses no other repeats under the same seed."""
        return random.Random(self.luck)


def logged_turns(movers: Iterable[int], moves: Iterable[int]) -> list[Turn]:
    """A move log as seats and cards, with None for a pass."""
    pairs = zip(movers, moves, strict=True)
    return [(seat, None if action == PASS else CARDS[action]) for seat, action in pairs]
