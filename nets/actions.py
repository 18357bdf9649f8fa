"""A position's legal actions as a short row of slots, so that a network scores only those."""

import numpy as np

from ..rules.bits import MAX_LEGAL, lowest
from ..rules.cards import ACTIONS
from ..rules.observations import legal_in
from ..support.compiled import Floats, Ints, Rows, kernel

# A row has room for every playable card and the pass.
SLOTS = MAX_LEGAL
# Fills the slots that hold no action.
PADDING = -1
# The score of such a slot. It is finite, so that 0 x log 0 is 0 in the entropy.
NO_ACTION = -1e9


@kernel
def action_slots(views: Rows) -> Ints:
    """int64[N, SLOTS]: each view's playable cards, lowest first, then the pass if it is legal."""
    actions = np.empty((len(views), SLOTS), np.int64)
    for i in range(len(views)):
        legal = legal_in(views[i])
        for slot in range(SLOTS):
            actions[i, slot] = lowest(legal) if legal else PADDING
            legal &= legal - 1
    return actions


def by_action(by_slot: Floats, actions: Ints, others: float) -> Floats:
    """[N, 53]: each slot's number at its action's index, and `others` elsewhere."""
    spread = np.full((len(actions), ACTIONS + 1), others, np.float32)
    np.put_along_axis(spread, actions, by_slot, axis=1)  # PADDING goes to the spare last column.
    return np.ascontiguousarray(spread[:, :ACTIONS])
