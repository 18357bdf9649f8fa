"""What seats may see, many at once. This is all that an agent is ever given."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..support.compiled import Ints, Row, Rows, inlined, kernel
from ..support.errors import check_choice
from .bits import count
from .cards import CARDS, Card, cards_in, indices_in
from .core import MAX_PLAYERS, next_seat, open_cards
from .engine import NO_WINNER, luck, playable
from .observations import action_masks, encode
from .options import OPENINGS, VIEWS
from .view import View

# Seats count from the viewer here: 0 is the viewer and 1 plays after it.
VIEW = np.dtype(
    [
        ("hand", np.int64),
        ("table", np.int64),
        ("playable", np.int64),
        ("opening", np.int64),
        ("luck", np.int64),
        ("players", np.int64),
        ("turn", np.int64),  # -1 once the game is over.
        ("sizes", np.int64, MAX_PLAYERS),
        ("laid", np.int64, MAX_PLAYERS),
        ("ruled_out", np.int64, MAX_PLAYERS),  # Only cards that are not yet laid.
        ("order", np.uint8, 56),
    ],
    align=True,
)


class Views:
    """A batch of views. Index or iterate it for `View`s, or take arrays for a network."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> View:
        return _as_cards(self.rows[index])

    def __iter__(self) -> Iterator[View]:
        return map(_as_cards, self.rows)

    def observations(self, view: str = "contest") -> NDArray[np.float32]:
        """float32[N, size]: the environments' observations under the named view."""
        check_choice("view", view, VIEWS)
        return encode(self.rows, view == "history")

    def action_masks(self) -> NDArray[np.int8]:
        """int8[N, 53]: the legal actions. All zero for a seat that is not on turn."""
        return action_masks(self.rows)


def position_views(hands: Ints | list[int], tables: Ints | list[int], seed: int = 0) -> Views:
    """Views that hold only what input.txt does: no seats, hand sizes or history."""
    rows = np.zeros(len(hands), VIEW)
    rows["hand"], rows["table"], rows["opening"] = hands, tables, OPENINGS["7D"]
    rows["playable"] = rows["hand"] & [open_cards(int(table), OPENINGS["7D"]) for table in tables]
    rows["luck"] = np.random.default_rng(seed).integers(1 << 63, size=len(rows))
    return Views(rows)


@inlined
def look(game: Row, seat: int, view: Row) -> None:
    """Fill `view` with what `seat` may see of `game`."""
    over = game.winner != NO_WINNER
    view.hand = game.hands[seat]
    view.table = game.table
    view.playable = playable(game) if seat == game.turn and not over else 0
    view.opening = game.opening
    view.luck = luck(game)
    view.players = game.players
    view.turn = -1 if over else game.turn - seat + (game.players if game.turn < seat else 0)
    for offset in range(MAX_PLAYERS):
        seated = offset < game.players
        view.sizes[offset] = count(game.hands[seat]) if seated else 0
        view.laid[offset] = game.laid[seat] if seated else 0
        view.ruled_out[offset] = game.ruled_out[seat] & ~game.table if seated else 0
        seat = next_seat(seat, game.players)
    for place in range(len(view.order)):
        view.order[place] = game.order[place]


@kernel
def look_at_games(games: Rows, rows: Ints, seats: Ints, views: Rows) -> None:
    """Fill `views` with what each of `seats` sees of its row; a seat of -1 is the one on turn."""
    for i in range(len(rows)):
        game = games[rows[i]]
        look(game, game.turn if seats[i] < 0 else seats[i], views[i])


def turns_taken(row: Row) -> tuple[tuple[int, Card | None], ...]:
    """The turns of a game's or a view's row. Seats between two laid cards must have passed."""
    layer = {card: seat for seat, laid in enumerate(row["laid"]) for card in indices_in(laid)}
    order = row["order"][: len(layer)].tolist()
    players = int(row["players"])
    seats = [layer[card] for card in order]
    over = row["turn"] < 0 if row.dtype == VIEW else row["winner"] != NO_WINNER
    waiting = seats[-1] + 1 if over else int(row["turn"])
    turns: list[tuple[int, Card | None]] = []
    for card, (seat, following) in zip(order, pairwise([*seats, waiting]), strict=True):
        turns.append((seat, CARDS[card]))
        passes = (following - seat - 1) % players
        turns += [((seat + 1 + offset) % players, None) for offset in range(passes)]
    return tuple(turns)


def _as_cards(row: Row) -> View:
    players = row["players"]
    return View(
        hand=cards_in(row["hand"]),
        table=cards_in(row["table"]),
        playable=cards_in(row["playable"]),
        hand_sizes=tuple(row["sizes"][:players].tolist()),
        history=turns_taken(row),
        ruled_out=tuple(cards_in(cards) for cards in row["ruled_out"][:players]),
        luck=int(row["luck"]),
    )
