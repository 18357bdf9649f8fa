"""One game of Sevens, in plain Python."""

from collections import Counter
from collections.abc import Iterable

from ..support.errors import UserError, check_choice
from .cards import CARDS, PASS, Card, action_name, card_index, cards_in, mask_of
from .core import first_seat, hand_size, next_seat, open_cards
from .options import OPENINGS, table_sizes

Hands = Iterable[Iterable[str | int]]


class Game:
    """A game from a given deal, played one turn at a time. Seats count from 0."""

    def __init__(self, hands: Hands, opening: str = "7D") -> None:
        check_choice("opening", opening, OPENINGS)
        self._hands = deal_masks(hands)
        self._table = 0
        self.deal = self.hands
        self.opening = opening
        self.players = len(self._hands)
        self.turn = first_seat(self._hands, OPENINGS[opening])
        self.winner: int | None = None
        self.history: list[tuple[int, Card | None]] = []

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """The cards that each seat still holds."""
        return tuple(cards_in(hand) for hand in self._hands)

    @property
    def table(self) -> tuple[Card, ...]:
        """The cards laid so far."""
        return cards_in(self._table)

    @property
    def playable(self) -> tuple[Card, ...]:
        """What the seat on turn may lay. If there is nothing, it must pass."""
        if self.winner is not None:
            return ()
        return cards_in(self._hands[self.turn] & open_cards(self._table, OPENINGS[self.opening]))

    def play(self, move: str | int | None) -> None:
        """Lay a card, given by name or index, or pass with None, "pass" or `PASS`."""
        if self.winner is not None:
            raise UserError(f"The game is over: seat {self.winner} has won.")
        action = PASS if move is None or move in (PASS, "pass") else card_index(move)
        legal = [card.action for card in self.playable] or [PASS]
        if action not in legal:
            raise UserError(
                f"Seat {self.turn} cannot play {action_name(action)}; "
                f"it may play {', '.join(map(action_name, legal))}."
            )
        self.history.append((self.turn, None if action == PASS else CARDS[action]))
        if action != PASS:
            self._hands[self.turn] ^= 1 << action
            self._table |= 1 << action
        if self._hands[self.turn]:
            self.turn = next_seat(self.turn, self.players)
        else:
            self.winner = self.turn

    def after(self, turns: int) -> "Game":
        """A copy of this game as it stood after its first `turns` turns."""
        earlier = Game(self.deal, self.opening)
        for _, card in self.history[:turns]:
            earlier.play(card)
        return earlier


def deal_masks(hands: Hands) -> list[int]:
    """The masks of a deal, refusing one that no dealer could have dealt."""
    if not _is_list(hands) or not all(map(_is_list, hands := list(hands))):
        raise UserError('A deal is a list of hands, each a list of cards such as ["7D", "TC"].')
    dealt = [[card_index(card) for card in hand] for hand in hands]
    table_sizes(len(dealt))
    counts = Counter(card for hand in dealt for card in hand)
    if repeated := [CARDS[card] for card, times in counts.items() if times > 1]:
        raise UserError(f"The deal holds {', '.join(repeated)} more than once.")
    if missing := set(range(52)) - set(counts):
        raise UserError(f"The deal lacks {', '.join(cards_in(mask_of(missing)))}.")
    for seat, hand in enumerate(dealt):
        if len(hand) != (size := hand_size(seat, len(dealt))):
            raise UserError(
                f"Seat {seat} holds {len(hand)} cards; {len(dealt)} players give it {size}."
            )
    return [mask_of(hand) for hand in dealt]


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict)
