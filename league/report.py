"""A league's result as files: JSON, CSV and one self-contained page."""

import csv
import io
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from ..support.files import write_atomically
from .standings import LeagueResult, Standing

RESULT_VERSION = 1
REPORT_FILE = "report.html"


def write_reports(result: LeagueResult, folder: Path) -> None:
    """Write results.json, standings.csv, cross-play.csv and the HTML report."""
    standings = (
        (rank, s.agent, s.rating, s.low, s.high, s.win_rate, s.faults, "; ".join(s.tied_with))
        for rank, s in enumerate(result.standings, start=1)
    )
    cross_play = (
        (size.players, row.agent, among, rate.win_rate, rate.low, rate.high)
        for size in result.by_size
        for row in size.agents
        for among, rate in row.among.items()
    )
    files = {
        "results.json": json.dumps(as_json(result), indent=1) + "\n",
        "standings.csv": _csv("rank agent rating low high win_rate faults tied_with", standings),
        "cross-play.csv": _csv("players agent among win_rate low high", cross_play),
        REPORT_FILE: _page(result),
    }
    for name, text in files.items():
        write_atomically(folder / name, text.encode(errors="replace"))


def as_json(result: LeagueResult) -> dict[str, Any]:
    """The object that results.json holds."""
    return {"version": RESULT_VERSION} | asdict(result)


def tied_ranks(result: LeagueResult, standing: Standing) -> str:
    """The ranks of the agents that one cannot be told from, as in "1, 3-6"."""
    ranks = [n for n, s in enumerate(result.standings, start=1) if s.agent in standing.tied_with]
    runs = ([n for _, n in run] for _, run in groupby(enumerate(ranks), lambda x: x[1] - x[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def verdict(result: LeagueResult) -> list[str]:
    """What can be said of the lead, in sentences."""
    leader = result.standings[0]
    if not (tied := leader.tied_with):
        return [f"{leader.agent} leads, by more than luck explains."]
    others = " or ".join(tied) if len(tied) < 3 else f"{len(tied)} others"
    return [f"{leader.agent} comes first, but cannot be told apart from {others}."] + [
        f"Alone among each of the rest at tables of {trial.players}, it won "
        f"{trial.in_league.win_rate:.2%} in the league, and {trial.fresh.win_rate:.2%} "
        f"({trial.fresh.low:.2%} to {trial.fresh.high:.2%}) in {trial.games:,} fresh games."
        for trial in result.retrials
    ]


def _csv(header: str, rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    text.write(",".join(header.split()) + "\r\n")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_no_formula, row) for row in rows)
    return text.getvalue()


def _no_formula(cell: object) -> object:
    """Spreadsheets run text that starts with one of these signs, unless an apostrophe precedes."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def _page(result: LeagueResult) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(f"{__package__}.templates", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        result=result,
        verdict=verdict(result),
        tied=[tied_ranks(result, standing) for standing in result.standings],
        short=short_names(result),
        ticks=_ticks(min(s.low for s in result.standings), max(s.high for s in result.standings)),
    )


def short_names(result: LeagueResult) -> dict[str, str]:
    """Names for tight places, where a policy file goes by its stem unless another shares that."""
    names = [standing.agent for standing in result.standings]
    stems = [Path(name).stem if name.endswith(".safetensors") else name for name in names]
    pairs = zip(names, stems, strict=True)
    return {name: stem if stems.count(stem) == 1 else name for name, stem in pairs}


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span a range."""
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * 6 >= high - low)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
