"""The rules, as functions of card masks.

`Game` calls them as plain Python and the engine compiles the very same functions.
"""

from collections.abc import Sequence

from .cards import HIGH_ARMS, LOW_ARMS, SEVENS

MIN_PLAYERS = 3
MAX_PLAYERS = 7


def hand_size(seat: int, players: int) -> int:
    """How many cards a seat is dealt: they go round one at a time from seat 0."""
    return (52 - seat + players - 1) // players


def first_seat(hands: Sequence[int], opening: int) -> int:
    """Who starts: the first seat that holds one of the `opening` cards."""
    seat = 0
    while not hands[seat] & opening:
        seat += 1
    return seat


def open_cards(table: int, opening: int) -> int:
    """The cards that may be laid now, whoever holds them.

    Shifting the table by one bit moves each run one rank up or down. Keeping only the matching
    arms stops a run from wrapping into the next suit:

        table          . . . . 5 6 7 8 . . . . .
        up, high arm   . . . . . . . 8 9 . . . .
        down, low arm  . . . 4 5 6 . . . . . . .
    """
    if table == 0:
        return opening
    return (SEVENS | (table << 1) & HIGH_ARMS | (table >> 1) & LOW_ARMS) & ~table


def next_seat(seat: int, players: int) -> int:
    """Whose turn follows."""
    return seat + 1 if seat + 1 < players else 0
