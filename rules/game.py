"""One game of Sevens, in plain Python."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..support.errors import UserError
from .cards import (
    CARDS,
    DECK,
    PASS,
    Card,
    action_index,
    action_name,
    card_index,
    cards_in,
    indices_in,
    mask_of,
)
from .core import NO_WINNER, PASS_BIT, State, hand_size, legal_actions, start, step
from .game_html import game_html
from .options import table_sizes
from .variants import Rules, RulesLike
from .view import Turn, logged_turns

Hands = Iterable[Iterable[str | int]]


class Game:
    """A game from a given deal, played one turn at a time. Seats count from 0.

    `rules` is a preset's name or a `Rules`. Rule options such as `passes` change it.
    """

    rules: Rules
    """The rules, with every option that was given."""

    def __init__(
        self,
        hands: Hands,
        *,
        rules: RulesLike = "contest",
        **rule_options: Any,
    ) -> None:
        self.rules = Rules.of(rules, **rule_options)
        masks = deal_masks(hands, self.rules)
        self.state = State(rules=self.rules.codes, players=len(masks), hands=masks)
        start(self.state)

    @classmethod
    def at(cls, state: State) -> "Game":
        """The game that a state of the engine's describes."""
        game = cls.__new__(cls)
        game.rules, game.state = Rules.from_codes(state.rules), state
        return game

    @property
    def players(self) -> int:
        """How many seats the table has."""
        return self.state.players

    @property
    def turn(self) -> int:
        """The seat on turn. After the end, the seat that moved last."""
        return self.state.turn

    @property
    def winner(self) -> int | None:
        """The seat in first place, once the game is over."""
        return None if self.state.winner == NO_WINNER else self.state.winner

    @property
    def deal(self) -> tuple[tuple[Card, ...], ...]:
        """The cards that each seat was dealt."""
        state = self.state
        return tuple(cards_in(state.hands[seat] | state.laid[seat]) for seat in range(self.players))

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """The cards that each seat still holds."""
        state = self.state
        return tuple(cards_in(hand & ~state.table) for hand in state.hands[: self.players])

    @property
    def table(self) -> tuple[Card, ...]:
        """The cards laid so far, with the hands of seats that are out."""
        return cards_in(self.state.table)

    @property
    def history(self) -> list[Turn]:
        """Every turn so far, as (seat, card); the card is None for a pass."""
        state = self.state
        return logged_turns(state.movers[: state.turns], state.moves[: state.turns])

    @property
    def playable(self) -> tuple[Card, ...]:
        """What the seat on turn may lay. If there is nothing, it must pass."""
        return cards_in(self._legal & DECK)

    @property
    def may_pass(self) -> bool:
        """Whether the seat on turn may pass, by choice or for want of a card."""
        return bool(self._legal & PASS_BIT)

    @property
    def passes_left(self) -> tuple[int, ...]:
        """How many passes each seat has left. Under forced play, none."""
        return tuple(self.state.passes_left[: self.players])

    @property
    def places(self) -> tuple[int | None, ...]:
        """Each seat's place, from 1 for the winner, or None while it has none."""
        return tuple(place or None for place in self.state.places[: self.players])

    def play(self, move: str | int | None) -> None:
        """Lay a card, given by name or index, or pass with None, "pass" or `PASS`."""
        if self.winner is not None:
            raise UserError(f"The game is over: seat {self.winner} has won.")
        action, legal = PASS if move is None else action_index(move), self._legal
        if not legal >> action & 1:
            raise UserError(
                f"Seat {self.turn} cannot play {action_name(action)}; "
                f"it may play {', '.join(map(action_name, indices_in(legal)))}."
            )
        step(self.state, action)

    def replay(self) -> Iterator["Game"]:
        """The game before its first turn and after each one. It is one copy, which moves on."""
        yield (again := Game(self.deal, rules=self.rules))
        for action in self.state.moves[: self.state.turns]:
            step(again.state, action)
            yield again

    def after(self, turns: int) -> "Game":
        """A copy of this game as it stood after its first `turns` turns."""
        return next(islice(self.replay(), len(self.history[:turns]), None))

    @property
    def _legal(self) -> int:
        return legal_actions(self.state) if self.winner is None else 0

    def _repr_html_(self) -> str:
        return game_html(self.state)


def deal_masks(hands: Hands, rules: Rules) -> list[int]:
    """The masks of a deal, refusing one that no dealer could have dealt."""
    if not _is_list(hands) or not all(map(_is_list, hands := list(hands))):
        raise UserError('A deal is a list of hands, each a list of cards such as ["7D", "TC"].')
    dealt = [[card_index(card) for card in hand] for hand in hands]
    table_sizes(len(dealt), rules)
    counts = Counter(card for hand in dealt for card in hand)
    if repeated := [CARDS[card] for card, times in counts.items() if times > 1]:
        raise UserError(f"The deal holds {', '.join(repeated)} more than once.")
    if foreign := cards_in(mask_of(counts) & ~rules.deck):
        raise UserError(f"The deal holds {', '.join(foreign)}, and the deck of '{rules}' does not.")
    if missing := cards_in(rules.deck & ~mask_of(counts)):
        raise UserError(f"The deal lacks {', '.join(missing)}.")
    for seat, hand in enumerate(dealt):
        if len(hand) != (size := hand_size(seat, len(dealt), len(counts))):
            raise UserError(
                f"Seat {seat} holds {len(hand)} cards; {len(dealt)} players give it {size}."
            )
    return [mask_of(hand) for hand in dealt]


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict)
