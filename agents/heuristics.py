"""The built-in strategies, compiled. Kernels pick one by its number."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..rules.bits import ARM_LENGTH, REVERSED, arm_bits, count, lowest, nth_playable, ranks_in
from ..rules.cards import ACTIONS, DECK, PASS
from ..rules.core import PASS_BIT
from ..rules.engine import random_card
from ..rules.observations import legal_in
from ..rules.view_batch import Views
from ..support.chance import below
from ..support.compiled import Floats, Ints, Rows, inlined, kernel
from .agent import Agent, InLoop, Needs

HEURISTICS = ("random", "dummy", "smarty", "outermost", "blocker", "miser")
RANDOM, DUMMY, SMARTY, OUTERMOST, BLOCKER, MISER = range(len(HEURISTICS))


@inlined
def _dummy_card(playable: int, luck: int) -> int:
    """The blog's uneven rounding: half a share moves from the first card to the last."""
    cards = count(playable)
    return nth_playable(playable, min((below(luck, 2 * cards) + 1) >> 1, cards - 1))


@inlined
def card_share(heuristic: int, playable: int, action: int) -> float:
    """How often `random` or `dummy` takes an action, given at least one playable card."""
    share = float(playable >> action & 1)
    if heuristic == DUMMY and share:
        share += 0.5 * (playable >> action == 1) - 0.5 * (lowest(playable) == action)
    return share / count(playable)


def _blocking(held: int, distance: int, length: int) -> int:
    """`blocker`'s score of one arm, in tenths, for a card `distance` steps from the seven."""
    beyond = held >> distance
    if not beyond:
        return -5 * (length - distance)
    gaps = beyond.bit_length() - beyond.bit_count()
    return 10 * gaps + (6 if gaps and held.bit_length() == length else 0)


def _reach(held: int, distance: int, length: int) -> int:
    """`smarty`'s score of one arm: how far out its farthest card is."""
    return held.bit_length()


def _tabulated(score: Callable[[int, int, int], int]) -> NDArray[np.int8]:
    """[ranks in the deck, rank, side, the six bits held there]: an arm's score, or 0 off it."""
    table = np.zeros((14, 13, 2, 64), np.int8)
    for length in range(1, ARM_LENGTH + 1):
        for distance in range(length + 1):
            scores = np.array([score(held, distance, length) for held in range(64)])
            table[2 * length : 2 * length + 2, 6 + distance, 1] = scores
            table[2 * length + 1 : 2 * length + 3, 6 - distance, 0] = scores[REVERSED]
    return table


# Looking a score up spares the branches that a processor cannot predict.
_BLOCKING, _REACH = _tabulated(_blocking), _tabulated(_reach)


@inlined
def _score(heuristic: int, ranks: int, hand: int, card: int) -> int:
    rank = np.uint64(card) % np.uint64(13)  # Unsigned numbers divide and index faster.
    suit = hand >> card - np.int64(rank).item()
    deck, low, high = np.uint64(ranks), np.uint64(suit & 63), np.uint64(suit >> 7 & 63)
    if heuristic == OUTERMOST:
        return int(16 * abs(np.int64(rank) - 6) + count(suit & 0x1FFF))
    if heuristic == SMARTY:
        return int(max(_REACH[deck, rank, 0, low], _REACH[deck, rank, 1, high]))
    return int(_BLOCKING[deck, rank, 0, low] + _BLOCKING[deck, rank, 1, high])


@inlined
def _best_card(heuristic: int, ranks: int, hand: int, playable: int) -> int:
    """With the card in its lowest bits, the largest number is the best score's lowest card."""
    ranked = -1 << 16
    while playable:
        card = lowest(playable)
        ranked = max(ranked, _score(heuristic, ranks, hand, card) << 6 | 63 - card)
        playable &= playable - 1
    return 63 - (ranked & 63)


@inlined
def _only_helps_others(ranks: int, hand: int, card: int) -> bool:
    """Whether a card has two or more ranks beyond it, of which the hand holds none."""
    suit, step = card // 13, card % 13 - 6
    low = arm_bits(hand, 2 * suit) >> -step if step <= 0 else 0
    high = arm_bits(hand, 2 * suit + 1) >> step if step >= 0 else 0
    length = ranks // 2 if step >= 0 else (ranks - 1) // 2
    return length - abs(step) >= 2 and not low | high


@inlined
def choose(heuristic: int, deck: int, hand: int, legal: int, passes_left: int, luck: int) -> int:
    """A heuristic's action, given at least one playable card. Ties go to the lowest index."""
    playable, ranks = legal & DECK, ranks_in(deck)
    if heuristic == RANDOM:
        return random_card(playable, luck)
    if heuristic == DUMMY:
        return _dummy_card(playable, luck)
    if heuristic == SMARTY:  # Each call has a constant, so that each gets a loop of its own.
        return _best_card(SMARTY, ranks, hand, playable)
    if heuristic == OUTERMOST:
        return _best_card(OUTERMOST, ranks, hand, playable)
    best = _best_card(BLOCKER, ranks, hand, playable)
    spares_a_pass = heuristic == MISER and passes_left >= 2 and legal & PASS_BIT != 0
    return PASS if spares_a_pass and _only_helps_others(ranks, hand, best) else best


@kernel
def _choose_for_views(heuristic: int, views: Rows) -> Ints:
    cards = np.full(len(views), PASS, np.int64)
    for i in range(len(views)):
        view = views[i]
        if view.playable:
            deck, passes_left = view.rules.deck, view.passes_left[0]
            cards[i] = choose(heuristic, deck, view.hand, legal_in(view), passes_left, view.luck)
    return cards


@kernel
def _shares(heuristic: int, views: Rows) -> Floats:
    shares = np.zeros((len(views), ACTIONS), np.float32)
    for i in range(len(views)):
        shares[i, PASS] = not views[i].playable
        for card in range(PASS if views[i].playable else 0):
            shares[i, card] = card_share(heuristic, views[i].playable, card)
    return shares


class Heuristic(Agent):
    """A built-in strategy. At a table it is played inside the compiled loop."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.number = HEURISTICS.index(name)

    def act(self, views: Views) -> Ints:
        return _choose_for_views(self.number, views.rows)

    def probabilities(self, views: Views) -> Floats | None:
        return _shares(self.number, views.rows) if self.number in (RANDOM, DUMMY) else None

    def fingerprint(self) -> str:
        return f"heuristic:{HEURISTICS[self.number]}"

    def _needs(self) -> Needs:
        return Needs(guard=False, warm_up=True, batch_deals=4096)

    def _in_loop(self) -> InLoop:
        return InLoop(heuristic=self.number)
