"""The built-in strategies, compiled. Kernels pick one by its number."""

import numpy as np

from ..rules.bits import ARM_LENGTH, arm_bits, bit_length, count, lowest, nth_playable
from ..rules.cards import ACTIONS, DECK, PASS
from ..rules.core import PASS_BIT
from ..rules.engine import random_card
from ..rules.observations import legal_in
from ..rules.view_batch import Views
from ..support.chance import below
from ..support.compiled import Floats, Ints, Rows, inlined, kernel
from .agent import Agent, Needs

HEURISTICS = ("random", "dummy", "smarty", "outermost", "blocker", "miser")
RANDOM, DUMMY, SMARTY, OUTERMOST, BLOCKER, MISER = range(len(HEURISTICS))


@inlined
def _dummy_card(playable: int, luck: int) -> int:
    """The blog's uneven rounding: half a share moves from the first card to the last."""
    cards = count(playable)
    return nth_playable(playable, min((below(luck, 2 * cards) + 1) >> 1, cards - 1))


@inlined
def _blocking(held: int, distance: int) -> int:
    """`blocker`'s score of one arm, in tenths, for a card `distance` steps from the seven."""
    beyond = held >> distance
    if not beyond:
        return -5 * (ARM_LENGTH - distance)
    gaps = bit_length(beyond) - count(beyond)
    return 10 * gaps + (6 if gaps and bit_length(held) == ARM_LENGTH else 0)


@inlined
def _score(heuristic: int, hand: int, card: int) -> int:
    suit, step = card // 13, card % 13 - 6
    if heuristic == OUTERMOST:
        return 16 * abs(step) + count(hand >> 13 * suit & 0x1FFF)
    low, high = arm_bits(hand, 2 * suit), arm_bits(hand, 2 * suit + 1)
    if heuristic == SMARTY:
        # Working in from the aces and kings, it first meets the card that is farthest out.
        return bit_length((low if step <= 0 else 0) | (high if step >= 0 else 0))
    return (_blocking(low, -step) if step <= 0 else 0) + (_blocking(high, step) if step >= 0 else 0)


@inlined
def _only_helps_others(hand: int, card: int) -> bool:
    """Whether a card has two or more ranks beyond it, of which the hand holds none."""
    suit, step = card // 13, card % 13 - 6
    low = arm_bits(hand, 2 * suit) >> -step if step <= 0 else 0
    high = arm_bits(hand, 2 * suit + 1) >> step if step >= 0 else 0
    return ARM_LENGTH - abs(step) >= 2 and not low | high


@inlined
def choose(heuristic: int, hand: int, legal: int, passes_left: int, luck: int) -> int:
    """A heuristic's action, given at least one playable card. Ties go to the lowest index."""
    playable = legal & DECK
    if heuristic == RANDOM:
        return random_card(playable, luck)
    if heuristic == DUMMY:
        return _dummy_card(playable, luck)
    best, best_score = PASS, -1000
    while playable:
        card = lowest(playable)
        score = _score(heuristic, hand, card)
        if score > best_score:
            best, best_score = card, score
        playable &= playable - 1
    spares_a_pass = heuristic == MISER and passes_left >= 2 and legal & PASS_BIT != 0
    return PASS if spares_a_pass and _only_helps_others(hand, best) else best


@kernel
def _choose_for_views(heuristic: int, views: Rows) -> Ints:
    cards = np.full(len(views), PASS, np.int64)
    for i in range(len(views)):
        view = views[i]
        if view.playable:
            cards[i] = choose(heuristic, view.hand, legal_in(view), view.passes_left[0], view.luck)
    return cards


class Heuristic(Agent):
    """A built-in strategy. At a table it is played inside the compiled loop."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.number = HEURISTICS.index(name)

    def act(self, views: Views) -> Ints:
        return _choose_for_views(self.number, views.rows)

    def probabilities(self, views: Views) -> Floats | None:
        if self.number not in (RANDOM, DUMMY):
            return None
        shares = views.action_masks().astype(np.float32)
        shares[:, PASS] = views.rows["playable"] == 0
        if self.number == DUMMY:
            rows = np.arange(len(views))
            first, last = shares.argmax(axis=1), ACTIONS - 1 - shares[:, ::-1].argmax(axis=1)
            shares[rows, first] -= 0.5
            shares[rows, last] += 0.5
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def fingerprint(self) -> str:
        return f"heuristic:{HEURISTICS[self.number]}"

    def _needs(self) -> Needs:
        return Needs(guard=False, warm_up=True, batch_deals=4096)
