"""The compiled engine: kernels that deal and play games held as rows of one array."""

from dataclasses import fields

import numpy as np

from ..support.chance import below, draw
from ..support.compiled import Flags, Ints, Row, Rows, also_compiled, called, inlined, kernel
from . import core
from .bits import count, nth_playable
from .cards import DECK, PASS, SEVENS
from .core import (
    MAX_PLAYERS,
    MAX_TURNS,
    NO_WINNER,
    RuleCodes,
    legal_actions,
    next_seat,
    open_cards,
    start,
    step,
    still_stranded,
)

also_compiled(core.hand_size, core.next_seat, core.open_cards, core.still_stranded, core.put_down)
also_compiled(core.start, core.legal_actions, core.step)
called(core.leave)

RULES = np.dtype([(field.name, np.int64) for field in fields(RuleCodes)], align=True)
# The fields of `core.State`, and `luck`: the key of the game's random choices.
GAME = np.dtype(
    [
        ("hands", np.int64, MAX_PLAYERS),
        *((name, np.int64) for name in ("table", "stranded", "players", "turn", "winner", "luck")),
        *((name, np.int64) for name in ("finished", "ousted", "down", "turns")),
        ("rules", RULES),
        ("laid", np.int64, MAX_PLAYERS),
        ("ruled_out", np.int64, MAX_PLAYERS),
        ("places", np.int8, MAX_PLAYERS),
        ("passes_left", np.int8, MAX_PLAYERS),
        ("order", np.uint8, 54),  # With two to spare, the record is whole words and has no gaps.
        ("movers", np.uint8, MAX_TURNS + 2),
        ("moves", np.uint8, MAX_TURNS + 2),
    ],
    align=True,
)


@inlined
def luck(game: Row) -> int:
    """The random number for the present choice.

    Under forced play no two choices of a game share a table. With passes they may.
    """
    return draw(game.luck, game.table | (game.turns << 52 if game.rules.passes else 0))


@inlined
def random_card(cards: int, drawn: int) -> int:
    """One of some playable cards, uniformly."""
    return nth_playable(cards, below(drawn, count(cards)))


@inlined
def play(game: Row, action: int) -> bool:
    """Take a turn, with a random playable card for an illegal action. Tells whether it was one."""
    legal = legal_actions(game)
    illegal = not (0 <= action <= PASS and legal >> action & 1)
    if illegal:
        action = random_card(legal & DECK, luck(game)) if legal & DECK else PASS
    step(game, action)
    return illegal


@kernel
def play_games(games: Rows, rows: Ints, actions: Ints) -> Flags:
    """Take one turn in each of `rows` that is not over. Flags the moves that were illegal."""
    illegal = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        if games[rows[i]].winner == NO_WINNER:
            illegal[i] = play(games[rows[i]], actions[i])
    return illegal


@inlined
def deal_hands(pile: Ints, hands: Ints, deck: int, players: int, key: int, deal: int) -> None:
    """Fill seven `hands` with a key's deal of that number. `pile` is room for 52 cards."""
    key, cards = draw(key, 2 * deal), count(deck)
    for place in range(cards):
        pile[place] = deck & -deck
        deck &= deck - 1
    for seat in range(MAX_PLAYERS):
        hands[seat] = 0
    seat = 0
    for left in range(cards, 0, -1):
        picked = below(draw(key, left), left)
        hands[seat] |= pile[picked]
        pile[picked] = pile[left - 1]
        seat = next_seat(seat, players)


@inlined
def begin(game: Row, hands: Ints, players: int, rules: Row, key: int, number: int) -> None:
    """Start a key's game of that number, from seven `hands` and a `RULES` record."""
    for seat in range(MAX_PLAYERS):
        game.hands[seat] = hands[seat]
    game.players, game.rules, game.luck = players, rules, draw(key, 2 * number + 1)
    start(game)


@kernel
def deal_games(
    games: Rows, rows: Ints, key: int, deals: Ints, numbers: Ints, players: Ints, rules: Rows
) -> None:
    """Start a game in each of `rows`. Hands follow from `deals`, and choices from `numbers`."""
    pile = np.empty(52, np.int64)
    hands = np.empty(MAX_PLAYERS, np.int64)
    for i in range(len(rows)):
        if i == 0 or deals[i] != deals[i - 1] or players[i] != players[i - 1]:
            deal_hands(pile, hands, rules[0].deck, players[i], key, deals[i])
        begin(games[rows[i]], hands, players[i], rules[0], key, numbers[i])


@kernel
def replay_games(games: Rows, rows: Ints, turns: Ints, stood: Rows) -> None:
    """Fill `stood` with each of `rows` as it was after its `turns` turns, by the move log."""
    for i in range(len(rows)):
        game = games[rows[i]]
        if i and rows[i] == rows[i - 1] and turns[i] >= turns[i - 1]:
            stood[i] = stood[i - 1]
        else:
            stood[i] = game
            for seat in range(game.players):
                stood[i].hands[seat] |= game.laid[seat]
            start(stood[i])
        while stood[i].turns < min(turns[i], game.turns):
            step(stood[i], game.moves[stood[i].turns] + 0)


@kernel
def read_tables(tables: Ints) -> tuple[Ints, Ints]:
    """Each table's stranded cards, and those that are open under any opening."""
    stranded, opened = np.empty_like(tables), np.empty_like(tables)
    for i in range(len(tables)):
        stranded[i] = still_stranded(tables[i], tables[i])
        opened[i] = open_cards(tables[i] ^ stranded[i], SEVENS)
    return stranded, opened
