"""A person's seat at the web table, and what its responses give away."""

import re

from sevens.agents import load
from sevens.rules import Rules
from sevens.viewer.sitting import Sitting

SEED = 987654


def sit(rules="contest", players=4, **options):
    opponents = [load("<b>=miser")] * (players - 1)
    return Sitting(opponents, rules=Rules.of(rules), seed=SEED, adviser=load("miser"), **options)


def leaked(text, sitting):
    """The cards in a response that other seats now hold."""
    hands = sitting.game.hands
    hidden = {card for seat, hand in enumerate(hands) if seat != sitting.seat for card in hand}
    return hidden & set(re.findall(r"\b[A2-9TJQK][CDHS]\b", text))
