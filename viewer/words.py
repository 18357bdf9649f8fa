"""Rules, places and moves in plain words."""

from collections.abc import Sequence

from ..render.words import counted
from ..rules.cards import Move
from ..rules.variants import Rules


def to_do(move: Move) -> str:
    """A move as it follows "would": "lay 5H" or "pass"."""
    return "pass" if move == "pass" else f"lay {move}"


def does(move: Move) -> str:
    """A move as it follows a name: "lays 5H" or "passes"."""
    return "passes" if move == "pass" else f"lays {move}"


def cast_of(players: Sequence[str]) -> str:
    """Who plays the playouts, from the name for the own seat and those for the others."""
    own, *others = players
    if others == [own]:
        return f"every seat as {own}"
    return f"this seat as {own} and the others as {' or '.join(others)}"


def how_to_play(rules: Rules) -> list[str]:
    """The rules, in sentences that each fit a line."""
    if rules.opening == "all":
        lines = ["The sevens are down. Lay a card next to a run."]
    else:
        first = "A seven" if rules.opening == "any" else rules.opening
        lines = [f"{first} opens. Then lay a seven, or a card next to a run."]
    if rules.passes:
        lines += [
            f"You have {counted(rules.passes, 'pass', 'passes')}, to use by choice or when stuck.",
            "Stuck with none left, you are out, and your cards go on the table.",
        ]
    if rules.finish == "places":
        return [*lines, "Empty your hand early: you score a point for each player behind you."]
    return [*lines, "The first empty hand wins."]
