"""An explanation as advice to the person on turn. It names no card but that person's own."""

from ..render.words import counted, ordinal
from ..rules.cards import Card, cards_behind
from .explanations import Explanation

# A smaller lead may be due to who plays the playouts, who are not the table's own agents.
_WORTH_TELLING = 0.01


def reasons(advice: Explanation) -> str:
    """What the advised move does, and how it fared in playouts. The agent itself gives none."""
    return f"{_effect(advice)} {_outlook(advice)}"


def _effect(advice: Explanation) -> str:
    if not isinstance(card := advice.choice, Card):
        left = counted(advice.passes_left[0] - 1, "pass", "passes")
        return f"That opens nothing for the others, and leaves you {left}."
    beyond = [other for other in cards_behind(card) if other not in advice.table]
    held = sum(other in advice.hand for other in beyond)
    if not beyond:
        return "No card waits behind it, so it helps nobody else."
    if held == len(beyond):
        return "Every card that waits behind it is yours."
    if not held:
        return f"It leads to {counted(len(beyond), 'card')} of the others, and to none of yours."
    return f"You hold {held} of the {len(beyond)} cards that wait behind it."


def _outlook(advice: Explanation) -> str:
    goal = "win" if advice.best_place == 1 else f"come {ordinal(advice.best_place)}"
    rate = advice.estimate(advice.choice).win_rate
    outlook = f"In simulated games you then {goal} {rate:.0%} of the time"
    others = [row for row in advice.cards if row.card != advice.choice]
    if not others:
        return f"It is your only move. {outlook}."
    rival = max(others, key=lambda row: row.lead)
    name = "a pass" if rival.card == "pass" else rival.card
    if rival.lead_low <= 0 <= rival.lead_high or abs(rival.lead) < _WORTH_TELLING:
        return f"{outlook}, and {name} does about as well."
    if rival.lead > 0:
        return f"{outlook}, but {name} does better, by {100 * rival.lead:.1f} points."
    return f"{outlook}, {-100 * rival.lead:.1f} points more than with {name}, the next best."
