"""The lookup network as kernels run it: one position at a time, on its tables stacked into one."""

from dataclasses import dataclass

import numpy as np

from ...rules.bits import ARMS, MAX_LEGAL, lowest
from ...rules.cards import PASS
from ...rules.core import MAX_PLAYERS
from ...support.compiled import Floats, Row, Rows, inlined
from ...support.lanes import Lanes, add_scaled, at_least, lane_sum, loader, store, where_positive
from ..features.arms import ARM_STATES, ARMS_OF_CARD, arm_state, out_of_play
from ..features.lookup_rows import STATES_A_SEAT, arm_clue, seat_state, smallest_rival_hand
from ..kinds.architecture import Weights

LANES = 16
load = loader(LANES)
_MOST_TERMS = 4
_ZEROS = np.zeros((1, LANES), np.float32)

_TABLES = ("arm_context", "clue_context", "seat_context", "arm_card", "clue_card", "pass_card")
# Where a network's tables start, counting from its `first_row` in a stack, and which it has.
LAYOUT = np.dtype(
    [
        *((name, np.int64) for name in ("score", *_TABLES, "first_row", "width", "high_arms")),
        *((name, np.bool_) for name in ("reads_clues", "reads_seats", "scores_pass")),
    ],
    align=True,
)
# One position, as the rows that it names, and the scores that they give.
READING = np.dtype(
    [
        ("context", np.int32, 2 * ARMS + MAX_PLAYERS),
        ("context_rows", np.int32),
        ("slots", np.int32),
        ("actions", np.int32, MAX_LEGAL),
        ("scores", np.float32, MAX_LEGAL),
    ],
    align=True,
)


@dataclass(frozen=True)
class PackedNet:
    """A lookup network's weights. Zeros pad its rows to whole `LANES`."""

    layout: Rows
    """One `LAYOUT` record."""
    tables: Floats
    """[rows, width]"""
    biases: Floats
    """[rows]: those of the cards' tables, and zero elsewhere."""

    @classmethod
    def of(cls, weights: Weights) -> "PackedNet":
        """A copy of the weights that `LookupNetwork` names."""
        layout, rows = np.zeros(1, LAYOUT), 0
        for name in ("score", *_TABLES):
            layout[name], rows = rows, rows + len(weights.get(f"{name}.weight", ()))
        layout["width"] = width = -(-weights["score.weight"].size // LANES) * LANES
        layout["high_arms"] = len(weights["arm_card.weight"]) - ARM_STATES
        layout["reads_clues"] = "clue_card.weight" in weights
        layout["reads_seats"] = "seat_context.weight" in weights
        layout["scores_pass"] = "pass_card.weight" in weights
        net = cls(layout, np.zeros((rows, width), np.float32), np.zeros(rows, np.float32))
        for name, part in net.parts(weights).items():
            part[:] = weights[name]
        return net

    def parts(self, like: Weights) -> dict[str, Floats]:
        """The weights with the names and shapes of `like`. They share the stack's memory."""
        parts = {}
        for name, array in like.items():
            table = name.removesuffix(".weight")
            start = self.layout[table.replace("_bias", "_card")][0]
            stack = self.biases[:, None] if table.endswith("_bias") else self.tables
            parts[name] = stack[start : start + len(array), : array.shape[1]]
        return parts


@inlined
def read(layout: Row, view: Row, legal: int, reading: Row) -> None:
    """Note a view's rows and its `legal` actions. Only the parts that the layout reads are used."""
    hand, gone, rows = view.hand, out_of_play(view), ARMS
    low, high = layout.arm_context, layout.arm_context + layout.high_arms
    for suit in range(4):
        reading.context[2 * suit] = low + arm_state(hand, gone, 2 * suit)
        reading.context[2 * suit + 1] = high + arm_state(hand, gone, 2 * suit + 1)
    if layout.reads_clues:
        fewest = smallest_rival_hand(view)
        for arm in range(ARMS):
            reading.context[ARMS + arm] = layout.clue_context + arm_clue(view, arm, fewest)
        rows += ARMS
    if layout.reads_seats:
        for seat in range(MAX_PLAYERS):
            state = seat_state(view, seat) if seat < view.players else STATES_A_SEAT
            reading.context[rows + seat] = layout.seat_context + state
        rows += MAX_PLAYERS
    reading.context_rows = rows
    slots = 0
    while legal:
        reading.actions[slots] = lowest(legal)
        legal &= legal - 1
        slots += 1
    reading.slots = slots


@inlined
def score(layout: Row, tables: Floats, biases: Floats, reading: Row) -> None:
    """Fill in the scores of a reading's actions."""
    first = layout.first_row
    for column in range(0, layout.width, LANES):
        context = _context(first, tables, reading, column)
        weights = load(tables, first + layout.score, column)
        for slot in range(reading.slots):
            hidden, bias, action = context, np.float32(0), reading.actions[slot]
            for term in range(_MOST_TERMS):
                if term < _terms(layout, action):
                    row = first + _term_row(layout, reading, action, term)
                    hidden += load(tables, row, column)
                    bias += biases[np.uint64(row)]
            earlier = reading.scores[slot] if column else bias
            reading.scores[slot] = earlier + lane_sum(weights * at_least(hidden, 0))


@inlined
def add_gradient(
    layout: Row, tables: Floats, reading: Row, slopes: Floats, to_tables: Floats, to_biases: Floats
) -> None:
    """Add the gradient of the sum of a reading's scores, each times its entry in `slopes`.

    The network must have its stack to itself.
    """
    for column in range(0, layout.width, LANES):
        context, weights = _context(0, tables, reading, column), load(tables, layout.score, column)
        of_context = zeros = load(_ZEROS, 0, 0)
        for slot in range(reading.slots):
            hidden, slope, action = context, slopes[slot], reading.actions[slot]
            for term in range(_terms(layout, action)):
                hidden += load(tables, _term_row(layout, reading, action, term), column)
            of_hidden = add_scaled(zeros, slope, where_positive(hidden, weights))
            of_context += of_hidden
            _add(to_tables, layout.score, column, add_scaled(zeros, slope, at_least(hidden, 0)))
            for term in range(_terms(layout, action)):
                row = _term_row(layout, reading, action, term)
                _add(to_tables, row, column, of_hidden)
                to_biases[row] += 0 if column else slope
        for entry in range(reading.context_rows):
            _add(to_tables, reading.context[entry], column, of_context)


@inlined
def _context(first_row: int, tables: Floats, reading: Row, column: int) -> Lanes:
    context = load(_ZEROS, 0, 0)
    for entry in range(ARMS):  # A loop of fixed length is unrolled.
        context += load(tables, first_row + reading.context[entry], column)
    for entry in range(ARMS, reading.context_rows):
        context += load(tables, first_row + reading.context[entry], column)
    return context


@inlined
def _terms(layout: Row, action: int) -> int:
    """How many rows of its own an action has. A card has two for its arms, and two for clues."""
    return int(layout.scores_pass if action == PASS else _MOST_TERMS if layout.reads_clues else 2)


@inlined
def _term_row(layout: Row, reading: Row, action: int, term: int) -> int:
    """An arm's row in a card's table lies as far into it as its row in the context's table."""
    if action == PASS:
        return int(layout.pass_card)
    arm = np.uint64(ARMS_OF_CARD[np.uint64(action), term & 1])
    if term < 2:
        return int(reading.context[arm] - layout.arm_context + layout.arm_card)
    return int(reading.context[np.uint64(ARMS) + arm] - layout.clue_context + layout.clue_card)


@inlined
def _add(matrix: Floats, row: int, column: int, lanes: Lanes) -> None:
    store(matrix, row, column, load(matrix, row, column) + lanes)
