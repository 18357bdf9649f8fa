"""The `.npz` files of a league folder: some deals each, and the faults made in them."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from ...agents.asking import Fault
from ...rules.core import MAX_PLAYERS
from ...rules.variants import Rules
from ...support.compiled import Ints, Rows
from ...support.errors import UserError
from ...support.writing import atomic_writer
from ..room import Played
from .schedule import players_of

_EMPTY = -1
_DEALS_AT_ONCE = 1 << 15
# What zipfile and NumPy raise between them for a file that they cannot follow.
_UNREADABLE = (
    *(zipfile.BadZipFile, EOFError, KeyError, NotImplementedError, RuntimeError),
    *(MemoryError, SyntaxError, TokenError, TypeError, ValueError),
)


def deal_type(rules: Rules) -> np.dtype[np.void]:
    """A stored deal.

    `members` is the line-up of ids for the first game, and `seats` has each game's winning seat.
    Where places are played, `places` has the sum of each member's.
    """
    fields = [("number", "<i8", ()), ("members", "<i2", MAX_PLAYERS), ("seats", "i1", MAX_PLAYERS)]
    return np.dtype(fields + [("places", "i1", MAX_PLAYERS)] * (rules.finish == "places"))


def as_stored(played: Played, field: Ints, rules: Rules) -> Rows:
    """The deals of a batch whose line-ups index the ids in `field`."""
    players = played.batch.lineups.shape[1]
    deals = np.full(len(played.winners) * deal_type(rules).itemsize, _EMPTY, np.int8)
    stored = deals.view(deal_type(rules))
    stored["number"] = played.batch.numbers
    stored["members"][:, :players] = field.take(played.batch.lineups)
    stored["seats"][:, :players] = played.winning_seats
    if played.places is not None:
        stored["places"][:, :players] = played.places
    return stored


def write_deals(path: Path, batches: list[Rows], faults: Ints) -> None:
    """Write a new file. `faults` is int64[ids, kinds]."""
    # As raw bytes, records are copied many times faster than field by field.
    deals = np.concatenate([batch.view(np.uint8) for batch in batches]).view(batches[0].dtype)
    with atomic_writer(path) as file:
        np.savez(file, deals=deals, faults=faults)


def read_faults(path: Path, agents: int) -> Ints:
    """int64[at most `agents`, kinds]"""
    with _array(path, "faults", np.dtype("<i8")) as (shape, file):
        if shape[1:] != (len(Fault),) or shape[0] > agents:
            raise ValueError("faults of unknown agents")
        return np.frombuffer(file.read(8 * shape[0] * shape[1]), "<i8").reshape(shape)


def read_deals(path: Path, agents: int, rules: Rules) -> Iterator[Rows]:
    """A file's deals, a few at a time, each checked to name real agents and seats."""
    kind = deal_type(rules)
    with _array(path, "deals", kind) as (_, file):
        while data := file.read(_DEALS_AT_ONCE * kind.itemsize):
            deals = np.frombuffer(data, kind)
            players = players_of(deals["number"])[:, None]
            members, seats = deals["members"], deals["seats"]
            real = (members >= 0) & (members < agents) & (seats >= 0) & (seats < players)
            if (~real & (np.arange(MAX_PLAYERS) < players)).any():
                raise ValueError("unknown agents or seats")
            yield deals


@contextmanager
def _array(
    path: Path, name: str, kind: np.dtype[np.generic]
) -> Iterator[tuple[tuple[int, ...], IO[bytes]]]:
    """An array's shape, and its bytes as a stream. `np.load` would take all that a file claims."""
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo(f"{name}.npy")
            if member.compress_type != zipfile.ZIP_STORED:
                raise ValueError("a league never compresses its files")
            with archive.open(member) as file:
                np.lib.format.read_magic(file)
                shape, by_column, found = np.lib.format.read_array_header_1_0(file)
                if found != kind or by_column:
                    raise ValueError("another kind of array")
                yield shape, file
    except _UNREADABLE as error:
        raise UserError(f"{path} is damaged. Delete it, and its games are replayed.") from error
