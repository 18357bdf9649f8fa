"""A league's result as files: JSON, CSV and one self-contained page."""

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ...support.outputs import write_outputs
from ...support.templates import templates
from ..wording import fault_list
from .standings import LeagueResult, tied_ranks, verdict

RESULT_VERSION = 3
REPORT_FILE = "report.html"
# With more agents than this, a grid of cross-play has no room for names or intervals.
FEW_AGENTS = 8


def write_reports(result: LeagueResult, folder: Path) -> None:
    """Write results.json, standings.csv, cross-play.csv and the HTML report."""
    cross_play = [
        {"players": size.players, "agent": row.agent, "among": among, **asdict(rate)}
        for size in result.by_size
        for row in size.agents
        for among, rate in row.among.items()
    ]
    files = {
        "results.json": json.dumps(as_json(result), indent=1) + "\n",
        "standings.csv": _csv(result.to_rows()),
        "cross-play.csv": _csv(cross_play),
        REPORT_FILE: _page(result),
    }
    write_outputs(folder, {name: text.encode(errors="replace") for name, text in files.items()})


def as_json(result: LeagueResult) -> dict[str, Any]:
    """The object that results.json holds."""
    return {"version": RESULT_VERSION} | asdict(result)


def with_short_names(result: LeagueResult) -> LeagueResult:
    """The result for tight places. A policy file goes by its stem, unless another shares that."""
    names = [standing.agent for standing in result.standings]
    stems = {name: Path(name).stem if name.endswith(".safetensors") else name for name in names}
    uses = Counter(stems.values())
    short = {name: stem if uses[stem] == 1 else name for name, stem in stems.items()}
    standings = tuple(
        replace(row, agent=short[row.agent], tied_with=tuple(short[n] for n in row.tied_with))
        for row in result.standings
    )
    by_size = []
    for size in result.by_size:
        agents = tuple(
            replace(row, agent=short[row.agent], among={short[n]: r for n, r in row.among.items()})
            for row in size.agents
        )
        by_size.append(replace(size, agents=agents))
    return replace(result, standings=standings, by_size=tuple(by_size))


def _csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    text.write(",".join(rows[0]) + "\r\n")
    cells = (map(_no_formula, row.values()) for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(cells)
    return text.getvalue()


def _no_formula(cell: object) -> object:
    """Spreadsheets run text that starts with one of these signs, unless an apostrophe precedes."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def _page(result: LeagueResult) -> str:
    shown = with_short_names(result)
    names = zip(shown.standings, result.standings, strict=True)
    page = templates(__package__).get_template(REPORT_FILE)
    return page.render(
        result=shown,
        many=len(shown.standings) > FEW_AGENTS,
        verdict=verdict(shown),
        tied=[tied_ranks(shown, standing) for standing in shown.standings],
        fault_list=fault_list,
        files={short.agent: full.agent for short, full in names if short.agent != full.agent},
        ticks=_ticks(min(s.low for s in shown.standings), max(s.high for s in shown.standings)),
    )


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span a range: at most six, so that their labels stay apart."""
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    spans = (
        [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        for step in (power * n for n in (1, 2, 5, 10, 20))
    )
    return next(ticks for ticks in spans if len(ticks) <= 6)
