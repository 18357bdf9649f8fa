"""What one seat may see, as cards."""

import random
from dataclasses import dataclass, field
from functools import cached_property

from .cards import Card


@dataclass(frozen=True)
class View:
    """One seat's knowledge of a game. Seats count from the viewer: 0 is you, 1 plays next."""

    hand: tuple[Card, ...]
    table: tuple[Card, ...]
    playable: tuple[Card, ...]
    """Your playable cards; none when it is not your turn."""
    hand_sizes: tuple[int, ...]
    """How many cards each seat holds."""
    history: tuple[tuple[int, Card | None], ...]
    """Every turn so far, as (seat, card); the card is None for a pass."""
    ruled_out: tuple[tuple[Card, ...], ...]
    """For each seat, the cards not yet laid that its passes show it does not hold."""
    luck: int = field(default=0, repr=False, compare=False)
    """A random number that follows from the seed, the game and the move."""

    @property
    def players(self) -> int:
        """How many seats the table has."""
        return len(self.hand_sizes)

    @cached_property
    def rng(self) -> random.Random:
        """A generator for this choice. A bot that uses no other repeats under the same seed."""
        return random.Random(self.luck)
