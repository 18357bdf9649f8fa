"""The rows of a run folder of version 1 or 2, which had no log but progress.csv.

A spreadsheet may have saved that file in any locale, rounded its numbers or dropped rows. So
TensorBoard's events are believed wherever they reach, and the table gives the rest.
"""

import codecs
import csv
import io
import math
import re
from contextlib import suppress
from pathlib import Path

from ...support.errors import UserError
from ...support.reading import read_bytes
from .rows import LogRow

# Only a decimal mark follows a lone 0, and every run logs some number below 1.
_DECIMAL_COMMA = re.compile(r"-?0,\d+|-?\d+,\d+(E[-+]\d+|\s*%)", re.IGNORECASE)


def recovered_rows(table: Path, events: Path) -> list[LogRow]:
    """The rows in the order of their steps."""
    witnessed = _event_rows(events)
    try:
        written = _table_rows(table) if table.exists() else []
    except (csv.Error, KeyError) as error:
        if not witnessed:
            raise UserError(
                f"{table} has no column 'step'. Restore it, or move it away."
            ) from error
        written = []
    first, last = min(witnessed, default=0), max(witnessed, default=-1)
    rows = []
    for row in written:
        if (seen := witnessed.pop(int(row["step"]), None)) is not None:
            # Events hold 32 bits, so where the table agrees it is the more exact.
            unlike = {
                n: v
                for n, v in seen.items()
                if not math.isclose(v, row.get(n, math.nan), rel_tol=1e-5)
            }
            rows.append(row | unlike)
        elif not first <= row["step"] <= last or (rows and rows[-1]["step"] == row["step"]):
            rows.append(row)
    return sorted([*rows, *witnessed.values()], key=lambda row: row["step"])


def _event_rows(folder: Path) -> dict[int, LogRow]:
    if not folder.is_dir():
        return {}
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()
    rows: dict[int, LogRow] = {}
    for tag in events.Tags()["scalars"]:
        for event in events.Scalars(tag):
            if math.isfinite(value := event.value):
                row = rows.setdefault(event.step, {"step": event.step})
                row[tag] = int(value) if value.is_integer() else value
    return rows


def _table_rows(path: Path) -> list[LogRow]:
    data = read_bytes(path)
    try:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if not text.strip():
        return []
    delimiter = max(",;\t", key=text.splitlines()[0].count)
    columns, *lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    if "step" not in columns:
        raise KeyError("step")
    if lines and not text.endswith(("\n", "\r")) and len(lines[-1]) < len(columns):
        lines.pop()  # A kill left half a line.
    mark = "," if any(_DECIMAL_COMMA.fullmatch(cell) for line in lines for cell in line) else "."
    rows: list[LogRow] = [{} for _ in lines]
    for row, line in zip(rows, lines, strict=True):
        for column, cell in zip(columns, line, strict=False):
            with suppress(ValueError):
                row[column] = _number(cell, mark)
    return [row | {"step": round(row["step"])} for row in rows if "step" in row]


def _number(cell: str, mark: str) -> float:
    """A number with this decimal mark, and with any separator of thousands."""
    text = "".join(c for c in cell if c == mark or not (c.isspace() or c in ".,'\u2019"))
    text = text.replace(mark, ".").replace("\u2212", "-")
    if text.removeprefix("-").isdecimal() and text != "-0":
        return int(text)
    number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not math.isfinite(number):
        raise ValueError(cell)
    return number
