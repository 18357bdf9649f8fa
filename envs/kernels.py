"""The environments' kernels: for a batch of tables, and with less overhead for a single one."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import typeof

from ..agents.seating.roster import CALLER, Roster, play_on, roster_of
from ..rules.bits import count
from ..rules.cards import ACTIONS, PASS
from ..rules.core import MAX_PLAYERS, NO_WINNER, PASS_BIT, legal_actions
from ..rules.engine import GAME, begin, deal_hands, play
from ..rules.observations import LAID_BY, write_legal, write_observation, write_position
from ..rules.prefetch import prefetch_ahead
from ..rules.view_batch import VIEW, look
from ..support.chance import below, draw
from ..support.compiled import Flags, Floats, Ints, Row, Rows, inlined, kernel, unchecked
from .spaces import Masks

# What a mask allows once the game is over. A learner is left a pass, so that it never has to
# sample from an empty mask; PettingZoo's convention is to allow nothing.
ONLY_A_PASS = PASS_BIT
NOTHING = 0


@inlined
def _play(game: Row, action: int) -> bool:
    """As `play`. A game that ended before the caller was asked anything takes one pass."""
    return play(game, action) if game.winner == NO_WINNER else action != PASS


@inlined
def _write_position(game: Row, seat: int, out: Floats) -> None:
    """Write an observation of just the hand and the table, which needs no view."""
    write_position(game.hands[seat] & ~game.table, game.table, out)


@inlined
def _write_view(game: Row, seat: int, scratch: Row, out: Floats) -> None:
    for index in range(len(out)):
        out[index] = 0
    look(game, seat, scratch)
    write_observation(scratch, out)


@inlined
def _write_mask(game: Row, seat: int, once_over: int, mask: Masks) -> None:
    for action in range(ACTIONS):
        mask[action] = 0
    if game.winner != NO_WINNER:
        write_legal(once_over, mask)
    elif seat == game.turn:
        write_legal(legal_actions(game), mask)


@kernel
def deal_rows(
    games: Rows, rows: Ints, key: int, next_game: Ints, sizes: Ints, rules: Rows, paid: Flags
) -> None:
    """Start each of `rows` on its `next_game`, at a table whose size is drawn from `sizes`."""
    deck, hands = np.empty(52, np.int64), np.empty(MAX_PLAYERS, np.int64)
    for i, row in enumerate(rows):
        prefetch_ahead(games, rows, i)
        number = next_game[row]
        players = sizes[below(draw(~key, number), len(sizes))]
        deal_hands(deck, hands, rules[0].deck, players, key, number)
        begin(games[row], hands, players, rules[0], key, number)
        next_game[row], paid[row] = number + 1, False


@kernel
def advance_rows(
    games: Rows,
    rows: Ints,
    seats: Ints,
    roster: Roster,
    moving: Flags,
    actions: Ints,
    illegal: Flags,
    viewers: Ints,
    over: Flags,
    observations: Floats,
    masks: Masks,
) -> bool:
    """Make the caller's move where it is `moving`, play on, and write what the caller then sees.

    The arrays from `moving` on go with `rows`. Doing all this in one visit to each game matters,
    since thousands of games do not fit the processor's cache.

    Tells whether a game waits for an agent that only Python can ask.
    """
    scratch, waits = np.empty(1, VIEW), False
    for i in range(len(rows)):
        prefetch_ahead(games, rows, i)
        row = rows[i]
        game = games[row]
        if moving[i]:
            illegal[i] = _play(game, actions[i])
        waiting = play_on(game, seats, row, roster)
        waits |= waiting >= 0
        seat = game.turn if waiting == CALLER else 0
        while seats[row, seat] != CALLER:
            seat += 1
        viewers[i], over[i] = seat, game.winner != NO_WINNER
        if observations.shape[1] == LAID_BY:
            _write_position(game, seat, observations[i])
        else:
            _write_view(game, seat, scratch[0], observations[i])
        _write_mask(game, seat, ONLY_A_PASS, masks[i])
    return waits


@cache
def advance_rows_unchecked() -> Callable[..., bool]:
    """`advance_rows` without Numba's check of argument types, which costs as much as a step."""
    numbers, flags = np.empty(1, np.int64), np.empty(1, np.bool_)
    tables = np.empty(1, GAME), numbers, np.empty((1, 1), np.int64), roster_of([])
    seen = np.empty((1, 1), np.float32), np.empty((1, 1), np.int8)
    examples = (*tables, flags, numbers, flags, numbers, flags, *seen)
    entry: Callable[..., bool] = advance_rows.compile(tuple(map(typeof, examples)))  # type: ignore[attr-defined]
    return entry


@kernel
def write_results(games: Rows, rows: Ints, winner: Ints, cards_left: Ints, places: Ints) -> None:
    """Write how each of `rows` came out, into arrays by game. The last two start as zeros."""
    for row in range(len(winner)):
        winner[row] = NO_WINNER
    for row in rows:
        game = games[row]
        winner[row] = game.winner
        for seat in range(places.shape[1]):
            cards_left[row, seat], places[row, seat] = count(game.hands[seat]), game.places[seat]


@unchecked(np.empty(1, GAME), 0, 0, np.empty(1, np.float32), np.empty(1, np.int8))
def observe_first(games: Rows, seat: int, once_over: int, observation: Floats, mask: Masks) -> None:
    """Write a seat's observation of the first game, and its mask.

    It needs no lock. The view starts as zeros, so no index is out of bounds even if another
    thread changes the game meanwhile.
    """
    if len(observation) == LAID_BY:
        _write_position(games[0], seat, observation)
    else:
        scratch = np.zeros(1, VIEW)
        _write_view(games[0], seat, scratch[0], observation)
    _write_mask(games[0], seat, once_over, mask)


@unchecked(np.empty(1, GAME), 0)
def play_first(games: Rows, action: int) -> tuple[bool, int, int]:
    """Take a turn in the first game. Tells if it was illegal, whose is next, and the winner."""
    game = games[0]
    return _play(game, action), game.turn, game.winner
