"""The environments' kernels: for a batch of tables, and with less overhead for a single one."""

import numpy as np

from ..rules.bits import count
from ..rules.cards import ACTIONS, PASS
from ..rules.core import NO_WINNER, PASS_BIT, legal_actions
from ..rules.engine import GAME, play
from ..rules.observations import LAID_BY, write_legal, write_observation, write_position
from ..rules.prefetch import prefetch_ahead
from ..rules.view_batch import VIEW, look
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
def _write_view(game: Row, seat: int, view: Row, observation: Floats) -> None:
    """Write an observation that holds more than the position. `view` is scratch."""
    for index in range(len(observation)):
        observation[index] = 0
    look(game, seat, view)
    write_observation(view, observation)


@inlined
def _allowed(game: Row, seat: int, once_over: int) -> int:
    if game.winner != NO_WINNER:
        return once_over
    return legal_actions(game) if seat == game.turn else NOTHING


@kernel
def observe_rows(games: Rows, rows: Ints, seats: Ints, observations: Floats, masks: Masks) -> None:
    """Write the observation of each of `rows`, and its mask into zeros. `seats` is by game."""
    scratch = np.empty(1, VIEW)
    for i in range(len(rows)):
        prefetch_ahead(games, rows, i)
        game, seat = games[rows[i]], seats[rows[i]]
        if observations.shape[1] == LAID_BY:
            write_position(game.hands[seat] & ~game.table, game.table, observations[i])
        else:
            _write_view(game, seat, scratch[0], observations[i])
        write_legal(_allowed(game, seat, ONLY_A_PASS), masks[i])


@kernel
def play_rows(games: Rows, rows: Ints, actions: Ints, illegal: Flags) -> None:
    """Take a turn in each of `rows`, and flag the illegal ones. The other arrays are by game."""
    for i in range(len(rows)):
        prefetch_ahead(games, rows, i)
        illegal[rows[i]] = _play(games[rows[i]], actions[rows[i]])


@kernel
def write_results(games: Rows, rows: Ints, winner: Ints, cards_left: Ints, places: Ints) -> None:
    """Write how each of `rows` came out, into arrays by game."""
    for row in rows:
        game = games[row]
        winner[row] = game.winner
        for seat in range(places.shape[1]):
            cards_left[row, seat], places[row, seat] = count(game.hands[seat]), game.places[seat]


@unchecked(np.empty(1, GAME), 0, 0, np.empty(1, np.float32), np.empty(1, np.int8))
def observe_first(games: Rows, seat: int, once_over: int, observation: Floats, mask: Masks) -> int:
    """Write a seat's observation of the first game, and its mask. Tells the winner."""
    game = games[0]
    if len(observation) == LAID_BY:
        write_position(game.hands[seat] & ~game.table, game.table, observation)
    else:
        scratch = np.empty(1, VIEW)
        _write_view(game, seat, scratch[0], observation)
    for action in range(ACTIONS):
        mask[action] = 0
    write_legal(_allowed(game, seat, once_over), mask)
    winner: int = game.winner
    return winner


@unchecked(np.empty(1, GAME), 0)
def play_first(games: Rows, action: int) -> tuple[bool, int, int]:
    """Take a turn in the first game. Tells if it was illegal, whose is next, and the winner."""
    game = games[0]
    return _play(game, action), game.turn, game.winner
