"""The rows of a run's log: as JSON Lines, which we read back, and as CSV, which we never do."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...support.errors import UserError
from ...support.reading import parse_json, read_bytes

LogRow = dict[str, float]
"""The numbers of one step, by column. One of them is `step`."""


def series(rows: Iterable[LogRow], *columns: str) -> list[list[float]]:
    """The values of these columns, in each of the rows that has them all."""
    return [[row[column] for column in columns] for row in rows if row.keys() >= {*columns}]


def as_lines(rows: Iterable[LogRow]) -> str:
    """Rows as JSON Lines."""
    return "".join(json.dumps(row, allow_nan=False) + "\n" for row in rows)


def read_rows(path: Path) -> list[LogRow]:
    """The inverse of `as_lines`. A kill or a full disk can leave half a last line, which is cut."""
    rows, lines = [], read_bytes(path).split(b"\n")
    for number, line in enumerate(lines, start=1):
        try:
            row = dict(parse_json(line))
            whole = "step" in row and all(type(value) in (int, float) for value in row.values())
        except (TypeError, ValueError):
            whole = False
        if whole:
            rows.append(row)
        elif line.strip() and number < len(lines):
            raise UserError(f"{path}, line {number}, is damaged. Mend or delete that line.")
    return rows


def as_csv(rows: Sequence[LogRow]) -> str:
    """Rows as a table, with a column for every number ever logged."""
    columns = dict.fromkeys(["step", *(name for row in rows for name in sorted(row))])
    writer = csv.DictWriter(text := io.StringIO(newline=""), columns)
    writer.writeheader()
    for row in rows:
        writer.writerow({n: v if isinstance(v, int) else f"{v:.6g}" for n, v in row.items()})
    return text.getvalue()
