"""Finding the position that a user means: a move of a recorded game, or an input.txt."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path

from ..rules.core import MAX_PLAYERS, MIN_PLAYERS, hand_size
from ..rules.game import Game
from ..rules.options import table_size
from ..rules.records import Record, read_records
from ..rules.view import View
from ..support.errors import UserError
from ..support.option_advice import option, option_set_to
from ..support.reading import read_bytes
from .moments import legal_moves

# Damage is looked for this far into a file, or as far as the chosen game if that is further.
CHECKED_GAMES = 100


def is_whole(value: object) -> bool:
    """Whether a caller's value is a whole number."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def holds_records(path: Path) -> bool:
    """Whether a file is meant as recorded games rather than as an input.txt."""
    return (
        read_bytes(path, 1024).lstrip(BOM_UTF8 + b" \t\r\n")[:1] == b"{" or path.suffix == ".jsonl"
    )


def recorded_game(path: Path, number: int) -> Record:
    """One game of a record file, counting from 1."""
    if not is_whole(number) or number < 1:
        raise UserError(f"Games count from 1, so there is no game {number!r}.")
    chosen, games = None, 0
    for games, record in enumerate(read_records(path), start=1):
        if games == number:
            chosen = record
        if chosen and games >= CHECKED_GAMES:
            break
    if chosen is None:
        raise UserError(f"{path} has no game {number}. Choose one from 1 to {games}.")
    return chosen


def choices(game: Game) -> list[int]:
    """The moves so far, counting from 1, at which a seat had two or more legal moves."""
    before = zip(range(1, len(game.history) + 1), game.replay(), strict=False)
    return [move for move, now in before if len(legal_moves(now)) > 1]


def before_move(game: Game, move: int) -> Game:
    """A game as it stood when a card could be laid. Moves count from 1, and passes are moves."""
    moves = len(game.history) + (game.winner is None)
    if not (is_whole(move) and 1 <= move <= moves):
        raise UserError(f"The game has no move {move!r}. Choose one from 1 to {moves}.")
    earlier = game.after(move - 1)
    if not earlier.playable:
        nearest = min(choices(game), key=lambda other: abs(other - move), default=1)
        raise UserError(f"Move {move} is a pass for want of a card. Try move {nearest}.")
    return earlier


def stated_sizes(hand_sizes: Iterable[int] | None) -> tuple[int, ...]:
    """The hand sizes that a caller gave, if any."""
    if hand_sizes is None:
        return ()
    if not (isinstance(hand_sizes, Iterable) and all(map(is_whole, sizes := list(hand_sizes)))):
        raise UserError(f"{option('hand_sizes')} takes a whole number for each of the other seats.")
    return tuple(map(int, sizes))


def assumed_sizes(view: View, players: int | None, stated: Sequence[int]) -> tuple[int, ...]:
    """The sizes of the other hands, from the next seat on: as stated, or else as even as can be."""
    held = len(view.hand)
    hidden = 52 - held - len(view.table)
    if stated and players not in (None, len(stated) + 1):
        raise UserError(f"{players} players need one hand size for each of the others.")
    players = table_size(len(stated) + 1 if stated else players)
    sizes = tuple(stated or _even_sizes(hidden, players))
    if sum(sizes) != hidden:
        raise UserError(f"The hand sizes add up to {sum(sizes)}, but {hidden} cards are hidden.")
    if _could_be_dealt(held, sizes):
        return sizes
    if stated:
        raise UserError(
            f"No game of {players} players has hands of {', '.join(map(str, (held, *sizes)))}. "
            f"Each holds a card, and no more than it was dealt: {52 // players} or so."
        )
    fitting = [
        option_set_to("players", count)
        for count in range(MIN_PLAYERS, MAX_PLAYERS + 1)
        if _could_be_dealt(held, _even_sizes(hidden, count))
    ]
    cure = f"Give {' or '.join(fitting)}." if fitting else "Check the file."
    raise UserError(
        f"{held} cards in hand and {hidden} hidden do not fit a game of {players} players. {cure}"
    )


def _even_sizes(hidden: int, players: int) -> list[int]:
    """The seats that play next have waited longest, so they get the odd cards."""
    each, odd = divmod(hidden, players - 1)
    return [each + (seat < odd) for seat in range(players - 1)]


def _could_be_dealt(held: int, others: Sequence[int]) -> bool:
    sizes = sorted([held, *others], reverse=True)
    return all(1 <= size <= hand_size(seat, len(sizes)) for seat, size in enumerate(sizes))
