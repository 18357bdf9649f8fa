"""progress.csv: a run's numbers, in a file that a spreadsheet may have saved or may hold open."""

import csv
import io
import math
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...support.errors import UserError
from ...support.files import read_bytes, unused_path, write_atomically

Row = dict[str, str]


class ProgressTable:
    """One row a step that is logged, with a column for every number ever logged.

    Opened at a checkpoint, it keeps the rows before `first_step` and drops the rest.
    """

    def __init__(self, path: Path, first_step: int) -> None:
        self._path = path
        self._columns, rows = _read(path) if first_step and path.exists() else (["step"], [])
        self._rows = [row for row in rows if float(row["step"]) < first_step]
        self._locked = False
        self._rewrite()

    def add(self, step: int, numbers: Mapping[str, float]) -> None:
        """Add a row. Numbers that are not finite leave their cells empty."""
        row = {
            name: str(int(value)) if isinstance(value, int) else f"{float(value):.6g}"
            for name, value in {**numbers, "step": step}.items()
            if math.isfinite(value)
        }
        self._rows.append(row)
        new = sorted(row.keys() - self._columns)
        self._columns += new
        if new or self._locked:
            return self._rewrite()
        try:
            with self._path.open("a", newline="", encoding="utf-8") as file:
                csv.DictWriter(file, self._columns).writerow(row)
        except PermissionError:
            self._rewrite()

    def series(self, *columns: str) -> list[list[float]]:
        """The values of these columns, in each row that has them all."""
        return series(self._rows, *columns)

    def close(self) -> None:
        """Write what a lock has kept out, into another file if the lock is still there."""
        if self._locked:
            self._rewrite()
        if self._locked:
            write_atomically(other := unused_path(self._path), self._text())
            warnings.warn(
                f"{self._path} is still locked, so its rows are in {other}.", stacklevel=1
            )

    def _rewrite(self) -> None:
        try:
            write_atomically(self._path, self._text())
            self._locked = False
        except UserError as error:
            if not isinstance(error.__cause__, PermissionError):
                raise
            if not self._locked:
                warnings.warn(
                    f"{self._path} is locked. Close the program that has it open, and it will "
                    "catch up.",
                    stacklevel=1,
                )
            self._locked = True

    def _text(self) -> str:
        text = io.StringIO(newline="")
        writer = csv.DictWriter(text, self._columns)
        writer.writeheader()
        writer.writerows(self._rows)
        return text.getvalue()


def read_rows(path: Path) -> list[Row]:
    """The rows of a file, which stays as it is."""
    return _read(path)[1]


def series(rows: Iterable[Row], *columns: str) -> list[list[float]]:
    """The values of these columns, in each of the rows that has them all."""
    whole = (row for row in rows if all(_is_number(row.get(c, "")) for c in columns))
    return [[float(row[column]) for column in columns] for row in whole]


def _read(path: Path) -> tuple[list[str], list[Row]]:
    """The columns and rows, as we write them or as a spreadsheet saves them in any locale."""
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    lines = text.splitlines()
    if not lines:
        return ["step"], []
    try:
        columns, *cells = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
        # A kill or a full disk can leave half a last line.
        if cells and not text.endswith(("\n", "\r")) and len(cells[-1]) < len(columns):
            cells.pop()
        rows = [dict(zip(columns, map(_with_point, row), strict=False)) for row in cells]
    except csv.Error:
        columns = []
    if "step" not in columns:
        raise UserError(f"{path} has no column 'step'. Restore the file, or move it away.")
    return columns, [row for row in rows if _is_number(row.get("step", ""))]


def _with_point(cell: str) -> str:
    """A number that has a decimal comma, with a point. Other text stays as it is."""
    return cell.replace(",", ".") if _is_number(cell.replace(",", ".")) else cell


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
