"""An analysis as JSON, and as one HTML page that needs no other file and no network."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .. import viewer
from ..rules.cards import action_index, cards_in, mask_of
from ..support.outputs import write_outputs
from ..support.tabular import printable
from ..support.templates import templates
from ..viewer.moments import layout
from .findings import Analysis, Example, Habit, points
from .vocabulary import Moves

ANALYSIS_VERSION = 2
PAGE, DATA = "analysis.html", "analysis.json"


def write_report(result: Analysis, folder: Path) -> None:
    """Write the page and the JSON file."""
    # All the bars share one scale, which takes in zero and every interval.
    ends = [0.0, *(end for habit in result.habits for end in (habit.low, habit.high))]
    left, width = min(ends), max(ends) - min(ends) or 1.0
    pages = templates(
        __package__,
        viewer.__name__,
        points=lambda rate: points(rate).replace("-", "\N{MINUS SIGN}"),
        across=lambda worth: f"{(worth - left) / width:.2%}",
        sub_rows=_sub_rows,
    )
    deck = result.rules.deck
    examples = [[_marked(each, deck) for each in habit.examples] for habit in result.habits]
    page = pages.get_template(PAGE).render(result=result, deck=layout(deck), examples=examples)
    stored = json.dumps({"version": ANALYSIS_VERSION} | asdict(result), indent=2) + "\n"
    write_outputs(folder, {DATA: stored, PAGE: printable(page)})


def _marked(example: Example, deck: int) -> dict[str, Any]:
    """An example, with the agent's own cards and the gaps behind each of the two moves."""
    actions = np.array([action_index(example.first), action_index(example.second)])
    hand, table = (np.array([mask_of(cards)]) for cards in (example.hand, example.table))
    moves = Moves(actions, hand, table, deck)
    own, gaps = ([*map(cards_in, masks)] for masks in (moves.own_cards, moves.gap_cards))
    return asdict(example) | {"own": own, "gaps": gaps}


def _sub_rows(habit: Habit) -> list[tuple[str, Habit]]:
    """A habit's cases, in words that leave out what they all share with it."""
    if len(habit.cases) < 2:
        return []
    words = [case.words for case in habit.cases]
    laid, _, kept = zip(*(each.partition(" rather than ") for each in words), strict=True)
    if len(set(laid)) == 1:
        words = [f"rather than {card}" for card in kept]
    elif len(set(kept)) == 1 and "another" not in kept:
        words = [each.removeprefix("passes to keep ") for each in laid]
    return list(zip(words, habit.cases, strict=True))
