"""The compiled engine: kernels that deal and play games held as rows of one array."""

import numpy as np
from numba.extending import register_jitable

from ..support.chance import below, draw
from ..support.compiled import Flags, Ints, Row, Rows, inlined, kernel
from .bits import count, nth_playable
from .cards import PASS, SEVENS
from .core import MAX_PLAYERS, first_seat, next_seat, open_cards

for _rule in (first_seat, next_seat, open_cards):
    register_jitable(_rule)

NO_WINNER = -1

GAME = np.dtype(
    [
        ("hands", np.int64, MAX_PLAYERS),
        ("laid", np.int64, MAX_PLAYERS),  # The cards that each seat has laid.
        ("ruled_out", np.int64, MAX_PLAYERS),  # The cards that were open when a seat passed.
        ("table", np.int64),
        ("opening", np.int64),
        ("luck", np.int64),  # The key of this game's random choices.
        ("players", np.int64),
        ("turn", np.int64),
        ("winner", np.int64),
        ("order", np.uint8, 56),  # The laid cards, first to last; 52 rounded up to whole words.
    ],
    align=True,
)


@inlined
def playable(game: Row) -> int:
    """The playable cards of the seat on turn, in a game that is not over."""
    cards: int = game.hands[game.turn] & open_cards(game.table, game.opening)
    return cards


@inlined
def luck(game: Row) -> int:
    """The random number for the present choice. No two choices of a game share a table."""
    return draw(game.luck, game.table)


@inlined
def random_card(cards: int, drawn: int) -> int:
    """One of some playable cards, uniformly."""
    return nth_playable(cards, below(drawn, count(cards)))


@inlined
def lay(game: Row, card: int) -> None:
    """Lay a playable card for the seat on turn."""
    seat = game.turn
    game.order[count(game.table)] = card
    game.table |= 1 << card
    game.laid[seat] |= 1 << card
    game.hands[seat] ^= 1 << card
    if game.hands[seat]:
        game.turn = next_seat(seat, game.players)
    else:
        game.winner = seat


@inlined
def pass_turn(game: Row) -> None:
    """Pass for the seat on turn, which shows everyone that it holds no open card."""
    game.ruled_out[game.turn] |= open_cards(game.table, game.opening)
    game.turn = next_seat(game.turn, game.players)


@inlined
def start(game: Row, players: int, opening: int, key: int) -> None:
    """Set up a game whose hands have been dealt."""
    game.table = 0
    game.opening = opening
    game.luck = key
    game.players = players
    game.winner = NO_WINNER
    game.turn = first_seat(game.hands, opening)
    for seat in range(MAX_PLAYERS):
        game.laid[seat] = 0
        # Where any seven may open, the seats before the first have shown that they hold none.
        game.ruled_out[seat] = SEVENS if opening == SEVENS and seat < game.turn else 0
    for place in range(len(game.order)):
        game.order[place] = 0


@kernel
def deal_games(
    games: Rows, rows: Ints, key: int, deals: Ints, numbers: Ints, players: Ints, opening: int
) -> None:
    """Start a game in each of `rows`. Hands follow from `deals`, and choices from `numbers`."""
    deck = np.empty(52, np.int64)
    hands = np.empty(MAX_PLAYERS, np.int64)
    for i in range(len(rows)):
        if i == 0 or deals[i] != deals[i - 1] or players[i] != players[i - 1]:
            _shuffle_and_deal(deck, hands, players[i], draw(key, 2 * deals[i]))
        game = games[rows[i]]
        for seat in range(MAX_PLAYERS):
            game.hands[seat] = hands[seat]
        start(game, players[i], opening, draw(key, 2 * numbers[i] + 1))


@inlined
def _shuffle_and_deal(deck: Ints, hands: Ints, players: int, key: int) -> None:
    for card in range(52):
        deck[card] = 1 << card
    for seat in range(MAX_PLAYERS):
        hands[seat] = 0
    seat = 0
    for left in range(52, 0, -1):
        picked = below(draw(key, left), left)
        hands[seat] |= deck[picked]
        deck[picked] = deck[left - 1]
        seat = next_seat(seat, players)


@kernel
def restart_game(games: Rows, row: int, hands: Ints, opening: int) -> None:
    """Start a row again from given hands, keeping its luck."""
    game = games[row]
    for seat in range(MAX_PLAYERS):
        game.hands[seat] = hands[seat] if seat < len(hands) else 0
    start(game, len(hands), opening, game.luck)


@inlined
def play(game: Row, action: int) -> bool:
    """Take a turn, with a random legal move for an illegal one. Tells whether it was illegal."""
    cards = playable(game)
    if not cards:
        pass_turn(game)
        return action != PASS
    illegal = not (0 <= action < PASS and cards >> action & 1)
    lay(game, random_card(cards, luck(game)) if illegal else action)
    return illegal


@kernel
def play_games(games: Rows, rows: Ints, actions: Ints) -> Flags:
    """Take one turn in each of `rows` that is not over. Flags the moves that were illegal."""
    illegal = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        if games[rows[i]].winner == NO_WINNER:
            illegal[i] = play(games[rows[i]], actions[i])
    return illegal
