"""The rules: which actions are legal, and what one does to a game.

Every loop that plays a game calls `legal_actions` and `step`. `Game` runs them as plain Python on
a `State`, and the engine compiles the very same functions for records with the same fields.
"""

from dataclasses import dataclass, field
from functools import partial

from .cards import HIGH_ARMS, LOW_ARMS, PASS, SEVENS

MIN_PLAYERS = 3
MAX_PLAYERS = 7
# Some seat can always lay a card, so no card waits for more than one round.
MAX_TURNS = 52 * MAX_PLAYERS
# A set of actions is a card mask with one more bit, for the pass.
PASS_BIT = 1 << PASS
# `seat & SEAT_BITS` is the seat, and spares compiled code its test for a negative index.
SEAT_BITS = 7
NO_WINNER = -1
NO_PLACE = 0


@dataclass(frozen=True)
class RuleCodes:
    """`Rules` as the whole numbers that compiled code can hold."""

    opening: int
    """The cards that may be laid on an empty table. The first seat that holds one starts."""
    sevens_laid: int
    """1 if every seven is laid before play."""
    passes: int
    """How many passes each seat has. Without any, play is forced and passes are not counted."""
    to_places: int
    """1 if play goes on after first place is decided."""
    deck: int
    """The cards that are dealt."""


def _zeros(count: int) -> list[int]:
    return [0] * count


@dataclass
class State:
    """A game. Sets of cards are masks, and lists are by seat unless they say otherwise."""

    rules: RuleCodes
    players: int
    hands: list[int]
    """A seat that is out keeps its entry, for scoring, although those cards are on the table."""
    table: int = 0
    stranded: int = 0
    """The cards on the table that no run has reached yet. Only a seat that is out leaves any."""
    turn: int = 0
    winner: int = NO_WINNER
    """The seat in first place, once the game is over."""
    places: list[int] = field(default_factory=partial(_zeros, MAX_PLAYERS))
    finished: int = 0
    """How many places are taken, counting down from the first."""
    ousted: int = 0
    """How many places are taken, counting up from the last."""
    passes_left: list[int] = field(default_factory=partial(_zeros, MAX_PLAYERS))
    laid: list[int] = field(default_factory=partial(_zeros, MAX_PLAYERS))
    ruled_out: list[int] = field(default_factory=partial(_zeros, MAX_PLAYERS))
    """The cards that were open when a seat was forced to pass."""
    down: int = 0
    order: list[int] = field(default_factory=partial(_zeros, 52))
    """The `down` cards on the table, in the order in which they came."""
    turns: int = 0
    movers: list[int] = field(default_factory=partial(_zeros, MAX_TURNS))
    moves: list[int] = field(default_factory=partial(_zeros, MAX_TURNS))
    """With `movers`, the move log: the action and the seat of each of the `turns` so far."""


def hand_size(seat: int, players: int, cards: int = 52) -> int:
    """How many of a deck's cards a seat is dealt: they go round one at a time from seat 0."""
    return (cards - seat + players - 1) // players


def next_seat(seat: int, players: int) -> int:
    """The seat after this one."""
    return seat + 1 if seat + 1 < players else 0


def open_cards(runs: int, opening: int) -> int:
    """The cards of the full deck that may be laid now, whoever holds them.

    Shifting the runs by one bit moves each one rank up or down. Keeping only the matching arms
    stops a run from wrapping into the next suit:

        runs           . . . . 5 6 7 8 . . . . .
        up, high arm   . . . . . . . 8 9 . . . .
        down, low arm  . . . 4 5 6 . . . . . . .
    """
    if runs == 0:
        return opening
    return (SEVENS | (runs << 1) & HIGH_ARMS | (runs >> 1) & LOW_ARMS) & ~runs


def still_stranded(table: int, stranded: int) -> int:
    """Those of the table's `stranded` cards that are left once the runs have grown over them."""
    reached = stranded
    while reached:
        reached = open_cards(table ^ stranded, SEVENS) & stranded
        stranded ^= reached
    return stranded


def start(game: State) -> None:
    """Set up a game whose rules, players and hands are given."""
    game.table = game.stranded = game.finished = game.ousted = game.down = game.turns = 0
    game.winner = NO_WINNER
    first = 0
    while not game.hands[first] & game.rules.opening:
        first += 1
    game.turn = first
    for seat in range(MAX_PLAYERS):
        game.places[seat] = NO_PLACE
        game.passes_left[seat] = game.rules.passes
        game.laid[seat] = 0
        # Where any seven may open, the seats before the first have shown that they hold none.
        lacks_sevens = game.rules.opening == SEVENS and seat < first
        game.ruled_out[seat] = SEVENS & game.rules.deck if lacks_sevens else 0
    if game.rules.sevens_laid:
        for seven in range(6, 52, 13):
            for seat in range(game.players):
                if game.hands[seat] >> seven & 1:
                    game.hands[seat] ^= 1 << seven
                    put_down(game, seat, seven)


def legal_actions(game: State) -> int:
    """What the seat on turn may do, in a game that is not over. Two or more make a choice."""
    seat = game.turn & SEAT_BITS
    cards = game.hands[seat] & open_cards(game.table ^ game.stranded, game.rules.opening)
    if not cards:
        return PASS_BIT
    # The opening card must be laid.
    return cards | PASS_BIT if game.passes_left[seat] and game.table else cards


def step(game: State, action: int) -> None:
    """Take a legal action for the seat on turn."""
    seat, turns = game.turn & SEAT_BITS, game.turns
    game.movers[turns], game.moves[turns], game.turns = seat, action, turns + 1
    if action != PASS:
        game.hands[seat] ^= 1 << action
        put_down(game, seat, action)
        if game.stranded:
            game.stranded = still_stranded(game.table, game.stranded)
        if not game.hands[seat] and leave(game, seat):
            return
    elif not game.rules.passes:
        game.ruled_out[seat] |= open_cards(game.table, game.rules.opening) & game.rules.deck
    elif game.passes_left[seat]:
        game.passes_left[seat] -= 1
    elif leave(game, seat):
        return
    seat = next_seat(seat, game.players)
    while game.places[seat] != NO_PLACE:
        seat = next_seat(seat, game.players)
    game.turn = seat


def put_down(game: State, seat: int, card: int) -> None:
    """Put one of a seat's cards on the table."""
    game.order[game.down] = card
    game.down += 1
    game.table |= 1 << card
    game.laid[seat] |= 1 << card


def leave(game: State, seat: int) -> bool:
    """Give a seat its place, and tell whether that ends the game.

    With an empty hand it takes the best free place. Otherwise it is out: it takes the worst, and
    its hand goes face up on the table. The last seat left takes the place that remains.
    """
    if game.hands[seat]:
        game.places[seat] = game.players - game.ousted
        game.ousted += 1
        game.stranded |= game.hands[seat]
        for card in range(52):
            if game.hands[seat] >> card & 1:
                put_down(game, seat, card)
    else:
        game.finished += 1
        game.places[seat] = game.finished
    one_left = game.finished + game.ousted == game.players - 1
    if not (one_left or (game.finished and not game.rules.to_places)):
        return False
    for other in range(game.players):
        if one_left and game.places[other] == NO_PLACE:
            game.finished += 1
            game.places[other] = game.finished
        if game.places[other] == 1:
            game.winner = other
    return True
