"""The rules, and what happens under them, in words for someone who has never played.

A sentence about a seat takes what it is `called`, which for the person is `YOU`.
"""

from collections.abc import Sequence

from ..render.scene import is_out
from ..render.text_table import SUIT_NAMES
from ..render.words import counted, ordinal
from ..rules.cards import DECK, Card, Move, cards_behind, cards_in
from ..rules.game import Game
from ..rules.variants import Rules

YOU = "You"
_RANK_NAMES = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}


def to_do(move: Move) -> str:
    """A move as it follows "would": "lay 5H" or "pass"."""
    return "pass" if move == "pass" else f"lay {move}"


def does(move: Move) -> str:
    """A move as it follows a name: "lays 5H" or "passes"."""
    return "passes" if move == "pass" else f"lays {move}"


def did(move: Move) -> str:
    """A move that has been made: "laid 5H" or "passed"."""
    return "passed" if move == "pass" else f"laid {move}"


def passes_left(count: int) -> str:
    """As in "2 passes left"."""
    return f"{counted(count, 'pass', 'passes')} left"


def cast_of(players: Sequence[str]) -> str:
    """Who plays the playouts, from the name for the own seat and those for the others."""
    own, *others = players
    if others == [own]:
        return f"every seat as {own}"
    return f"this seat as {own} and the others as {' or '.join(others)}"


def how_to_play(rules: Rules) -> list[str]:
    """The rules, in sentences that stay true through a game."""
    lines = ["Be the first to lay all your cards, one a turn."]
    if rules.finish == "places":
        lines[0] += " The others play on for places: you score a point for each one behind you."
    if rules.deck != DECK:
        deck = cards_in(rules.deck)
        *suits, last = dict.fromkeys(SUIT_NAMES[card.suit] for card in deck)
        named = f"{', '.join(suits)} and {last}" if suits else last
        lines.append(f"The deck is the {_rank(deck[0])} to the {_rank(deck[-1])} of {named}.")
    opening = {"all": "The sevens start on the table.", "any": "Any seven opens the game."}
    lines += [
        "Each suit is laid in a row, or run, that grows outward from its seven: after the 7 the 6 "
        "or the 8 fits, and so on.",
        opening.get(rules.opening)
        or f"The seven of {SUIT_NAMES[rules.opening[1]]} opens; after it, any seven fits.",
    ]
    if not rules.passes:
        return [*lines, "You must lay a card if one fits. If none does, your turn is passed."]
    times = "once" if rules.passes == 1 else f"{rules.passes} times"
    return [
        *lines,
        f"Each player may pass {times} a game, by choice or because no card fits.",
        "With no card that fits and no pass left, you are knocked out: you take the worst place "
        "that is free, and your cards go on the table.",
    ]


def what_to_do(game: Game) -> str:
    """Whether the seat on turn may pass, and what follows from that."""
    left = game.passes_left[game.turn]
    if not game.playable:
        return "None of your cards fits, so you must pass."
    if game.may_pass:
        return f"Or pass: you have {passes_left(left)}."
    if game.rules.passes and not left:
        return "You have no passes left, so you must lay one. If none fits, you are knocked out."
    return "You must lay one if you can."


def why_not(card: Card, game: Game) -> str:
    """Why a card of the hand is not playable. It names no other card, as that may be hidden."""
    runs = cards_in(game.state.table ^ game.state.stranded)
    if not runs:
        return f"{card} does not fit yet: the opening seven comes first."
    suit, run = SUIT_NAMES[card.suit], [each for each in runs if each.suit == card.suit]
    if not run:
        return f"{card} does not fit yet: the {suit} start with their seven."
    awaited = (each for each in cards_in(game.rules.deck) if card in cards_behind(each))
    first = min((each for each in awaited if each not in run), key=lambda each: abs(each.rank - 7))
    return f"{card} does not fit yet: the {suit} need their {_rank(first)} first."


def event(game: Game, called: str, *, was_stuck: bool) -> str:
    """What the latest turn did that its card does not show, if anything.

    Only a seat itself knows whether it `was_stuck` or passed by choice.
    """
    seat, _ = game.history[-1]
    was, its = ("were", "Your") if called == YOU else ("was", "Its")
    if place := game.places[seat]:
        if not is_out(game, seat):
            return f"{called} laid {its.lower()} last card and came {ordinal(place)}."
        return (
            f"{called} {was} knocked out and came {ordinal(place)}: no card fitted, and no pass "
            f"was left. {its} cards went on the table."
        )
    if not (was_stuck and called == YOU):
        return ""
    cost = f" You have {passes_left(game.passes_left[seat])}." if game.rules.passes else ""
    return f"None of your cards fitted, so you had to pass.{cost}"


def ending(game: Game, called: Sequence[str]) -> str:
    """Why a game is over, and how the person came by their place."""
    assert game.winner is not None
    winner, held = called[game.winner], len(game.hands[game.winner])
    if held:
        wins = "you win" if winner == YOU else f"{winner} wins"
        return f"Everyone else was knocked out, so {wins} with {counted(held, 'card')} in hand."
    said = f"{winner} {'were' if winner == YOU else 'was'} the first to lay every card."
    if game.rules.finish == "first":
        return f"{said} That ends the game."
    last = called[next(seat for seat, hand in enumerate(game.hands) if hand)]
    return f"{said} Play went on until only {'you were' if last == YOU else f'{last} was'} left."


def _rank(card: Card) -> str:
    return _RANK_NAMES.get(card[0], card[0])
