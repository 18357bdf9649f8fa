"""Redealing the cards that a view hides, so that every deal that fits the view is equally likely.

A deal fits if each seat holds the right number of cards, and none that its passes rule out.
Dealing card by card to whoever may hold it is biased, and rejecting whole deals is slow. But an
open card stays open, so passes concern at most eight hidden cards, the *tied* ones, and the ways
to place those can be counted. Think of a hand as a row of slots: a uniform deal is a uniform
choice of slots for the tied cards, then a shuffle of the rest into the slots that remain.
"""

import numpy as np

from ..support.chance import below, draw
from ..support.compiled import Ints, Row, Rows, inlined, kernel
from ..support.errors import UserError
from .bits import MAX_PLAYABLE, count, lowest
from .core import MAX_PLAYERS, NO_PLACE, NO_WINNER, still_stranded

NO_DEAL_FITS = "No deal fits this view: its passes rule out more than its hands allow."

# What `prepare` works out once for a view. A *group* is a set of tied cards: bit i is tied[i].
DEALER = np.dtype(
    [
        ("tied", np.int64, MAX_PLAYABLE),
        ("loose", np.int64, 52),
        ("loose_count", np.int64),
        ("all_tied", np.int64),
        ("may_hold", np.int64, MAX_PLAYERS),
        # ways[seat, group]: in how many ways the seats from 1 to `seat` can slot that group.
        ("ways", np.int64, (MAX_PLAYERS, 1 << MAX_PLAYABLE)),
    ],
    align=True,
)


@inlined
def _slottings(slots: int, group: int) -> int:
    """In how many ways a group's cards can each take one of `slots`."""
    ways = 1
    for taken in range(count(group)):
        ways *= slots - taken
    return ways


@inlined
def _sort_hidden(dealer: Row, view: Row) -> None:
    """Split the hidden cards into tied and loose, and note who may hold each tied one."""
    hidden = view.rules.deck & ~view.hand & ~view.table
    tied = 0
    for seat in range(1, view.players):
        tied |= view.ruled_out[seat] & hidden
        dealer.may_hold[seat] = 0
    dealer.all_tied = (1 << count(tied)) - 1
    loose = hidden ^ tied
    dealer.loose_count = count(loose)
    for place in range(dealer.loose_count):
        dealer.loose[place] = 1 << lowest(loose)
        loose &= loose - 1
    for place in range(count(tied)):
        dealer.tied[place] = 1 << lowest(tied)
        tied &= tied - 1
        for seat in range(1, view.players):
            if not view.ruled_out[seat] & dealer.tied[place]:
                dealer.may_hold[seat] |= 1 << place


@inlined
def _ways_if_held(dealer: Row, view: Row, seat: int, group: int, held: int) -> int:
    """The ways to slot `group` up to `seat` in which that seat holds just `held`."""
    ways: int = _slottings(view.sizes[seat], held) * dealer.ways[seat - 1, group ^ held]
    return ways


@inlined
def prepare(dealer: Row, view: Row) -> bool:
    """Ready a `DEALER` record to redeal a view that has hand sizes. Tells whether any deal fits."""
    _sort_hidden(dealer, view)
    for group in range(dealer.all_tied + 1):
        dealer.ways[0, group] = group == 0
        for seat in range(1, view.players):
            allowed = held = group & dealer.may_hold[seat]
            ways = _ways_if_held(dealer, view, seat, group, held)
            while held:
                held = held - 1 & allowed  # The next smaller subset.
                ways += _ways_if_held(dealer, view, seat, group, held)
            dealer.ways[seat, group] = ways
    return bool(dealer.ways[view.players - 1, dealer.all_tied] > 0)


@inlined
def fitting_deals(dealer: Row, view: Row) -> float:
    """How many deals fit a view whose `dealer` is prepared."""
    deals = float(dealer.ways[view.players - 1, dealer.all_tied])
    for cards in range(dealer.loose_count):
        deals *= cards + 1
    for seat in range(1, view.players):  # The order within a hand does not count.
        for cards in range(view.sizes[seat]):
            deals /= cards + 1
    return deals


@inlined
def _uniform(key: int, limit: int) -> int:
    """A whole number under `limit`, which can be too large for `chance.below`."""
    bits = 1
    while bits < limit:
        bits = 2 * bits + 1
    attempt = 0
    while draw(key, attempt) & bits >= limit:
        attempt += 1
    return draw(key, attempt) & bits


@inlined
def redeal(dealer: Row, view: Row, key: int, hands: Ints) -> None:
    """Fill `hands` with a deal that fits the view. Seats count from the viewer."""
    hands[0] = view.hand
    group, left = dealer.all_tied, dealer.loose_count
    for seat in range(view.players - 1, 0, -1):
        allowed = held = group & dealer.may_hold[seat]
        if allowed:
            way = _uniform(draw(key, -seat), dealer.ways[seat, group])
            while (way := way - _ways_if_held(dealer, view, seat, group, held)) >= 0:
                held = held - 1 & allowed
        group ^= held
        hand = 0
        for _ in range(view.sizes[seat] - count(held)):
            picked = below(draw(key, left), left)
            left -= 1
            card = dealer.loose[picked]
            dealer.loose[picked], dealer.loose[left] = dealer.loose[left], card
            hand |= card
        while held:
            hand |= dealer.tied[lowest(held)]
            held &= held - 1
        hands[seat] = hand


@inlined
def imagine(game: Row, view: Row) -> None:
    """Set `game` to a view's position, with the viewer in seat 0. The caller fills the hands."""
    game.rules, game.players, game.luck = view.rules, view.players, view.luck
    game.table, game.stranded = view.table, still_stranded(view.table, view.table)
    game.turn, game.winner, game.turns = view.turn, NO_WINNER, view.turns
    taken = 0
    for seat in range(MAX_PLAYERS):
        game.places[seat], game.passes_left[seat] = view.places[seat], view.passes_left[seat]
        game.laid[seat], game.ruled_out[seat] = view.laid[seat], view.ruled_out[seat]
        taken |= 0 if view.places[seat] == NO_PLACE else 1 << view.places[seat] - 1
    game.finished = lowest(~taken)
    game.ousted = count(taken) - game.finished


@inlined
def rewind(game: Row, earlier: Row) -> None:
    """Make `game` play on as `earlier` would. The move log and the order are not copied."""
    game.rules, game.players, game.luck = earlier.rules, earlier.players, earlier.luck
    game.table, game.stranded, game.down = earlier.table, earlier.stranded, 0
    game.turn, game.winner, game.turns = earlier.turn, earlier.winner, earlier.turns
    game.finished, game.ousted = earlier.finished, earlier.ousted
    for seat in range(MAX_PLAYERS):
        game.hands[seat] = earlier.hands[seat]
        game.laid[seat], game.ruled_out[seat] = earlier.laid[seat], earlier.ruled_out[seat]
        game.places[seat], game.passes_left[seat] = earlier.places[seat], earlier.passes_left[seat]


def redeals(view: Row, times: int) -> Ints:
    """int64[times, players]: redeals of a view that has hand sizes, drawn with its luck."""
    deals = np.empty((times, view["players"]), np.int64)
    if not _fill(np.empty(1, DEALER), view, deals):
        raise UserError(NO_DEAL_FITS)
    return deals


@kernel
def _fill(dealers: Rows, view: Row, deals: Ints) -> bool:
    if not prepare(dealers[0], view):
        return False
    for number in range(len(deals)):
        redeal(dealers[0], view, draw(view.luck, number), deals[number])
    return True
