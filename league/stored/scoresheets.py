"""The outcomes of a league's deals in their scheduled order, on the disk so that memory is flat.

The ledger holds deals in the order in which runs happened to play them. Finding those that are
missing, and rating them the same however they came about, both need the schedule's order. So a
run copies each outcome to its own line of a temporary file.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...support.compiled import Ints, Rows
from ...support.errors import UserError
from ..room import Played
from .schedule import Fixtures

# A deal is not rated if one of its guests is no longer in the league.
_UNPLAYED, _RATED, _UNRATED = range(3)
# Lines held at once: a multiple of every agent's batch size.
_PAGE = 1 << 14
_COLUMNS = ("members", "winners", "seats", "places")


class Scoresheet:
    """A line for each deal of some fixtures, in a temporary file that lies in `folder`.

    A line has the `members` of the first game in seat order, each game's `winners` and winning
    `seats`, and the sum of each member's `places`, if any. Agents are indices into the field.
    """

    def __init__(self, fixtures: Fixtures, folder: Path | None) -> None:
        self.fixtures = fixtures
        self._folder = folder or Path(tempfile.gettempdir())
        columns = [(name, np.int16, fixtures.players) for name in _COLUMNS]
        self._line = np.dtype([("state", np.int16), *columns])
        with self._disk():
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115

    def close(self) -> None:
        """Delete its file."""
        with self._disk():
            self._file.close()

    def add(self, played: Played) -> None:
        """Note a batch of these fixtures."""
        lines = np.zeros(len(played.winners), self._line)
        lines["state"], lines["members"] = _RATED, played.batch.lineups
        lines["winners"], lines["seats"] = played.winners, played.winning_seats
        if played.places is not None:
            lines["places"] = played.places
        self._write(self.fixtures.indices(played.batch.numbers), lines)

    def restore(self, stored: Rows) -> None:
        """Note those of a ledger's deals that belong to these fixtures."""
        players, field = self.fixtures.players, self.fixtures.field
        indices = self.fixtures.indices(stored["number"])
        stored, indices = stored[indices >= 0], indices[indices >= 0]
        ids, seats = stored["members"][:, :players], stored["seats"][:, :players]
        members = field.searchsorted(ids).clip(max=len(field) - 1)
        lines = np.zeros(len(stored), self._line)
        lines["state"] = np.where((field[members] == ids).all(axis=1), _RATED, _UNRATED)
        lines["members"], lines["seats"] = members, seats
        lines["winners"] = np.take_along_axis(members, (seats + np.arange(players)) % players, 1)
        if "places" in (stored.dtype.names or ()):
            lines["places"] = stored["places"][:, :players]
        self._write(indices, lines)

    def missing(self) -> Iterator[Ints]:
        """The indices of the deals that have not been played, a page at a time."""
        for start, lines in self._pages():
            yield start + np.flatnonzero(lines["state"] == _UNPLAYED)

    def rated(self) -> Iterator[tuple[Ints, Rows]]:
        """The indices and the lines of the deals that are rated, in order, a page at a time."""
        for start, page in self._pages():
            rated = np.flatnonzero(page["state"] == _RATED)
            yield start + rated, page if len(rated) == len(page) else page.take(rated)

    def _pages(self) -> Iterator[tuple[int, Rows]]:
        for start in range(0, len(self.fixtures), _PAGE):
            # What was never written reads as zeros, or not at all.
            lines = np.zeros(min(_PAGE, len(self.fixtures) - start), self._line)
            with self._disk():
                self._file.seek(start * self._line.itemsize)
                self._file.readinto(lines.view(np.uint8).data)
            yield start, lines

    def _write(self, indices: Ints, lines: Rows) -> None:
        if not len(indices):
            return
        gaps = np.flatnonzero(np.diff(indices) != 1) + 1
        with self._disk():
            for start, stop in pairwise([0, *gaps.tolist(), len(indices)]):
                self._file.seek(int(indices[start]) * self._line.itemsize)
                self._file.write(lines[start:stop].tobytes())

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(
                f"Cannot keep the league's scores in {self._folder}: {error.strerror}. "
                "Make room there, and repeat the league."
            ) from error
