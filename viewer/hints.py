"""An explanation as advice to a person. It names no card but those of the seat on turn.

Hints, reviews and replays all judge a move here, on the same redeals, so they cannot disagree.
"""

from ..agents.agent import Agent
from ..render.words import counted
from ..rules.cards import Card, cards_behind
from ..rules.game import Game
from .estimates import Estimate
from .explanations import Explanation, explain
from .moments import Json
from .words import cast_of, passes_left

REDEALS = 4000
# A smaller lead may be due to who plays the playouts, who are not the table's own agents.
_WORTH_TELLING = {"points": 1.0, "places": 0.03}
# An agent that samples does not differ over a move that it makes at least this often.
_LIKELY = 0.05


def advice(agent: Agent, game: Game, move: int | None = None) -> Explanation:
    """What an agent makes of a move, by default the next one."""
    return explain(agent, game, move=move, redeals=REDEALS)


def standing(row: Estimate) -> str:
    """Whether a move is "worse" or "better" than the agent's choice, or "close" to it."""
    lead, reach, unit = row.margin()
    if abs(lead) <= reach or abs(lead) < _WORTH_TELLING[unit]:
        return "close"
    return "better" if lead > 0 else "worse"


def reasons(told: Explanation) -> str:
    """What the advised move does, and how it fared in playouts. The agent itself gives none."""
    return f"{_effect(told)} {_outlook(told)}"


def opinion(told: Explanation) -> Json:
    """What pages show of an explanation."""
    if places := told.rules.finish == "places":
        result = "Place is the mean place that the move leads to"
    else:
        result = "Wins is how often the move wins"
    return {
        "choice": told.choice,
        "played": told.played,
        "might": told.samples and told.played and told.estimate(told.played).probability >= _LIKELY,
        "measure": "Place" if places else "Wins",
        "cards": [_row(row) for row in told.cards],
        "method": (
            f"Probability is how much {told.agent} favours a move. {result} in {told.redeals:,} "
            f"deals of the unseen cards, played out with {cast_of(told.playout_players)}. The "
            f"last column is its lead over {told.choice} on the same deals, with a 95% interval."
        ),
    }


def _row(row: Estimate) -> Json:
    lead, reach, unit = row.margin()
    return {
        "card": row.card,
        "probability": row.probability,
        "result": f"{row.win_rate:.1%}" if row.place is None else f"{row.place:.2f}",
        "lead": row.figure(lead, "+"),
        "reach": row.figure(reach),
        "standing": standing(row),
        "amount": _amount(row),
        "weight": abs(lead) / _WORTH_TELLING[unit],
    }


def _amount(row: Estimate) -> str:
    lead, _, unit = row.margin()
    return f"{row.figure(abs(lead))} {'points of win rate' if unit == 'points' else 'places'}"


def _effect(told: Explanation) -> str:
    if not isinstance(card := told.choice, Card):
        left = passes_left(told.passes_left[0] - 1)
        return f"That opens nothing for the others. You then have {left}."
    beyond = [other for other in cards_behind(card, told.rules.deck) if other not in told.table]
    held = sum(other in told.hand for other in beyond)
    if not beyond:
        return "No card waits behind it, so it helps nobody else."
    if held == len(beyond):
        return "Every card that waits behind it is yours."
    if not held:
        return f"It leads to {counted(len(beyond), 'card')} of the others, and to none of yours."
    return f"You hold {held} of the {len(beyond)} cards that wait behind it."


def _outlook(told: Explanation) -> str:
    chosen = told.estimate(told.choice)
    if chosen.place is None:
        outlook = f"In simulated games you then win {chosen.win_rate:.0%} of the time"
    else:
        outlook = f"In simulated games your mean place is then {chosen.place:.2f}"
    others = [row for row in told.cards if row is not chosen]
    if not others:
        return f"It is your only move. {outlook}."
    rival = max(others, key=lambda row: row.margin()[0])
    name = "a pass" if rival.card == "pass" else rival.card
    return {
        "close": f"{outlook}, and {name} does about as well.",
        "better": f"{outlook}, but {name} does better, by {_amount(rival)}.",
        "worse": f"{outlook}. The next best, {name}, does worse by {_amount(rival)}.",
    }[standing(rival)]
