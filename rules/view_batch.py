"""What seats may see, many at once. This is all that an agent is ever given."""

from collections.abc import Iterator
from dataclasses import astuple
from enum import IntEnum
from functools import cache
from numbers import Integral
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ..support.chance import draw, one_way
from ..support.compiled import Flags, Ints, Row, Rows, inlined, kernel, take_rows
from ..support.errors import UserError, check_choice
from .bits import MAX_PLAYABLE, count
from .cards import CARDS, DECK, PASS, cards_in, deck_of, indices_in
from .core import (
    MAX_PLAYERS,
    MIN_PLAYERS,
    NO_WINNER,
    PASS_BIT,
    RuleCodes,
    legal_actions,
    next_seat,
    open_cards,
)
from .engine import GAME, RULES, luck, read_tables
from .observations import action_masks, encode, observation_size
from .options import VIEWS
from .variants import CONTEST, MAX_PASSES, OPENINGS, Rules
from .view import View, logged_turns


class Knowledge(IntEnum):
    """How much a view holds. Each level includes those before it."""

    POSITION = 0
    """The hand and the table, as in input.txt."""
    STANDING = 1
    """Each seat's hand size, passes left and place."""
    PAST = 2
    """Who laid what in which order, and what passes rule out, as in the `history` observation."""
    MOVES = 3
    """The move log, with every pass."""

    @classmethod
    def of(cls, view: str, rules: Rules) -> "Knowledge":
        """What the observations of a view hold under some rules."""
        if view == "history":
            return cls.PAST
        return cls.STANDING if rules.shows_standing else cls.POSITION


# Seats count from the viewer here: 0 is the viewer and 1 plays after it.
VIEW = np.dtype(
    [
        *((name, np.int64) for name in ("hand", "table", "playable", "may_pass", "luck", "knows")),
        ("key", np.int64),
        ("seat", np.int64),  # The viewer's own, counted from the seat that was dealt to first.
        ("players", np.int64),
        ("turn", np.int64),  # -1 once the game is over.
        ("turns", np.int64),
        ("rules", RULES),
        ("sizes", np.int64, MAX_PLAYERS),
        ("laid", np.int64, MAX_PLAYERS),
        ("ruled_out", np.int64, MAX_PLAYERS),  # Only cards that are not yet laid.
        *((name, GAME[name]) for name in ("places", "passes_left", "order", "movers", "moves")),
    ],
    align=True,
)
_DECKS = [deck_of(suits, ranks) for suits in range(1, 5) for ranks in range(3, 14)]
# A game's draws just below 0 choose its seats, and those from 0 up its moves.
_FIRST_KEY = -16
_PAST, _MOVES = int(Knowledge.PAST), int(Knowledge.MOVES)


class Views:
    """A batch of views. Index or iterate it for `View`s, or take arrays for a network.

    A slice, a list of indices or a mask gives a smaller batch.
    """

    def __init__(self, rows: Rows) -> None:
        if not (isinstance(rows, np.ndarray) and rows.dtype == VIEW and rows.ndim == 1):
            raise UserError("Views come from games. Slice those that an agent's act() is given.")
        if not (sound := _sound(rows)).all():
            raise UserError(f"View {sound.argmin()} is not one that any game could give.")
        self.rows = np.require(rows, requirements=["C", "A", "W"])

    @classmethod
    def unchecked(cls, rows: Rows) -> "Views":
        """Views of rows that our own code has filled."""
        views = cls.__new__(cls)
        views.rows = rows
        return views

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> "Views": ...
    def __getitem__(self, index: Any) -> "View | Views":
        if isinstance(index, Integral):
            return _as_cards(self.rows[int(index)])
        if isinstance(index, slice) and index.step is None:
            return Views.unchecked(self.rows[index])
        return Views.unchecked(take_rows(self.rows, np.arange(len(self))[index].ravel()))

    def __iter__(self) -> Iterator[View]:
        return map(_as_cards, self.rows)

    @property
    def rules(self) -> Rules:
        """The rules of the games, which a batch shares. An empty batch has the contest's."""
        if not len(self):
            return CONTEST
        return Rules.from_codes(RuleCodes(*self.rows["rules"][0].item()))

    @property
    def keys(self) -> Ints:
        """int64[N]: each view's `key`, which stays the same for one seat through one game."""
        return self.rows["key"].copy()

    @property
    def knows(self) -> Knowledge:
        """What every view of the batch holds."""
        return Knowledge(self.rows["knows"].min(initial=Knowledge.MOVES))

    def observations(
        self, view: str = "contest", rules: Rules | None = None
    ) -> NDArray[np.float32]:
        """float32[N, size]: the observations that an environment with this view would give.

        That environment has the games' own rules, unless others are named.
        """
        check_choice("view", view, VIEWS)
        return encode(self.rows, observation_size(view, rules or self.rules))

    def action_masks(self) -> NDArray[np.int8]:
        """int8[N, 53]: the legal actions. All zero for a seat that is not on turn."""
        return action_masks(self.rows)

    def allows(self, actions: Ints) -> Flags:
        """Whether each action is legal in its view."""
        legal = self.rows["playable"] | self.rows["may_pass"] << PASS
        known = (actions >= 0) & (actions <= PASS)
        allowed: Flags = known & (legal >> np.where(known, actions, 0) & 1 == 1)
        return allowed

    def veiled(self) -> "Views":
        """A copy whose luck and keys do not lead back to the deal."""
        rows = take_rows(self.rows, np.arange(len(self)))
        rows["luck"], rows["key"] = one_way(rows["luck"]), one_way(rows["key"])
        return Views.unchecked(rows)


def position_views(hands: Ints | list[int], tables: Ints | list[int], seed: int = 0) -> Views:
    """Views that hold only what input.txt does: no seats, hand sizes or history."""
    rows, codes = np.zeros(len(hands), VIEW), CONTEST.codes
    rows["hand"], rows["table"], rows["rules"] = hands, tables, astuple(codes)
    rows["playable"] = rows["hand"] & [open_cards(int(table), codes.opening) for table in tables]
    rows["may_pass"] = rows["playable"] == 0
    rows["luck"] = np.random.default_rng(seed).integers(1 << 63, size=len(rows))
    return Views.unchecked(rows)


@inlined
def glance(game: Row, seat: int, view: Row) -> None:
    """Fill in what `view` holds for each seat, as `seat` sees it."""
    view.players = game.players
    for offset in range(game.players):
        view.sizes[offset] = count(game.hands[seat] & ~game.table)
        view.laid[offset] = game.laid[seat]
        view.ruled_out[offset] = game.ruled_out[seat] & ~game.table
        view.places[offset] = game.places[seat]
        view.passes_left[offset] = game.passes_left[seat]
        seat = next_seat(seat, game.players)


@inlined
def look(game: Row, seat: int, view: Row) -> None:
    """Fill `view` with what `seat` may see of `game`, but for the move log."""
    over = game.winner != NO_WINNER
    legal = legal_actions(game) if seat == game.turn and not over else 0
    view.hand, view.table = game.hands[seat] & ~game.table, game.table
    view.playable, view.may_pass = legal & DECK, legal >= PASS_BIT
    view.rules, view.luck, view.knows = game.rules, luck(game), _PAST
    view.seat, view.key = seat, draw(game.luck, _FIRST_KEY - seat)
    view.turn = -1 if over else _from_viewer(game.turn, seat, game.players)
    glance(game, seat, view)
    for place in range(game.down):
        view.order[place] = game.order[place]


@inlined
def _from_viewer(seat: int, viewer: int, players: int) -> int:
    return seat - viewer + (players if seat < viewer else 0)


@kernel
def look_at_games(games: Rows, rows: Ints, seats: Ints, views: Rows) -> None:
    """Fill zeroed `views` with what each of `seats` sees of its row; -1 is the seat on turn."""
    for i in range(len(rows)):
        game, view = games[rows[i]], views[i]
        seat, players = game.turn if seats[i] < 0 else seats[i], game.players
        look(game, seat, view)
        view.turns, view.knows = game.turns, _MOVES
        for turn in range(game.turns):
            view.movers[turn] = _from_viewer(game.movers[turn], seat, players)
            view.moves[turn] = game.moves[turn]


_deck_cards = cache(cards_in)


def _as_cards(row: Row) -> View:
    players, turns = row["players"], row["turns"]
    laid = row["laid"][:players].tolist() if row["knows"] >= _PAST else []
    layer = {card: seat for seat, cards in enumerate(laid) for card in indices_in(cards)}
    order = row["order"][: len(layer)].tolist()
    return View(
        hand=cards_in(row["hand"]),
        table=cards_in(row["table"]),
        playable=cards_in(row["playable"]),
        hand_sizes=tuple(row["sizes"][:players].tolist()),
        history=tuple(logged_turns(row["movers"][:turns].tolist(), row["moves"][:turns].tolist())),
        ruled_out=tuple(cards_in(cards) for cards in row["ruled_out"][:players]),
        luck=int(row["luck"]),
        laid=tuple((layer[card], CARDS[card]) for card in order if card in layer),
        key=int(row["key"]),
        deck=_deck_cards(row["rules"]["deck"]),
        may_pass=bool(row["may_pass"]),
        passes_left=tuple(row["passes_left"][:players].tolist()),
        places=tuple(place or None for place in row["places"][:players].tolist()),
    )


def _sound(rows: Rows) -> Flags:
    """Which rows are safe for kernels, which check no bounds."""

    def within(name: str, least: int, most: int) -> Flags:
        values = rows[name].reshape(len(rows), rows[name][:1].size)
        return np.asarray(((values >= least) & (values <= most)).all(axis=1))

    hand, table, playable, players = (rows[n] for n in ("hand", "table", "playable", "players"))
    deck = rows["rules"]["deck"]
    hidden = deck & ~hand & ~table
    seated = np.arange(MAX_PLAYERS) < players[:, None]
    sizes = rows["sizes"] * seated
    with_standing = (
        within("players", MIN_PLAYERS, MAX_PLAYERS)
        & (sizes[:, 0] == np.bitwise_count(hand))
        & (sizes[:, 1:].sum(axis=1) == np.bitwise_count(hidden))
        & np.where(seated, (sizes > 0) != (rows["places"] > 0), rows["places"] == 0).all(axis=1)
    )
    laid = np.bitwise_count(table).astype(np.int64)
    counted_passes = (MAX_PASSES + 1) * MAX_PLAYERS
    most_turns = np.where(rows["rules"]["passes"] > 0, laid + counted_passes, laid * MAX_PLAYERS)
    checks = [
        *(within(name, 0, DECK) for name in ("hand", "table", "playable", "laid", "ruled_out")),
        np.isin(deck, _DECKS) & ((hand | table) & ~deck == 0),
        np.isin(rows["rules"]["opening"], list(OPENINGS.values())),
        (rows["rules"]["passes"] >= 0) & (rows["rules"]["passes"] <= MAX_PASSES),
        (rows["turn"] == 0) | ((playable == 0) & (rows["may_pass"] == 0)),
        within("turn", -1, MAX_PLAYERS - 1),
        within("seat", 0, MAX_PLAYERS - 1),
        within("may_pass", 0, 1),
        within("knows", 0, _MOVES),
        # The log must have room for the rest of the game.
        (rows["turns"] >= 0) & (rows["turns"] <= most_turns),
        within("sizes", 0, 52),
        within("places", 0, MAX_PLAYERS),
        within("passes_left", 0, MAX_PASSES),
        within("order", 0, 51),
        within("moves", 0, PASS),
        within("movers", 0, MAX_PLAYERS - 1),
        (hand & table == 0) & (playable & ~hand == 0),
        playable & ~read_tables(table & DECK)[1] == 0,
        (rows["rules"]["passes"] > 0) | ~rows["passes_left"].any(axis=1),
        np.bitwise_count(np.bitwise_or.reduce(rows["ruled_out"], axis=1) & hidden) <= MAX_PLAYABLE,
        np.where(rows["knows"] == Knowledge.POSITION, players == 0, with_standing),
    ]
    return np.asarray(np.all(checks, axis=0))
