"""A grid of settings times seeds, one run a core, judged by the spread across seeds."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from scipy import stats

from ...support import limits
from ...support.errors import UserError
from ...support.option_advice import option
from ...support.outputs import write_output
from ...support.tabular import Cells, Summary
from ..evaluation import CHOOSING_SEED, FRESH_SEED, evaluation_players, load_rivals
from ..plots.curves import curves_figure
from ..plots.drawing import draw_scores
from ..plots.groups import read_run
from ..plots.saving import save
from ..resolving import unused
from ..settings import Settings, rules_of, said, stated, with_defaults
from ..settings.checking import toml_value
from .layout import Report, check_counts, holding, plan_runs, train_missing
from .scoring import Exam, ScoredRow, charts_of

SWEEP_VERSION = 2
_ERROR_RATE = 0.05


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    """The rows, best first."""

    players: int
    games: int
    rows: list[ScoredRow]
    worse_than_best: list[bool]
    """For each row. False also when the seeds are too few or too spread to tell."""
    best_on_fresh_deals: float
    """The first row's win rate again, on deals that had no part in choosing it."""
    failed: list[str]
    """The rows that are left out because a run of theirs stopped."""

    @property
    def rival(self) -> str:
        """The first of the opponents."""
        return next(iter(self.rows[0].among))

    def to_json(self) -> dict[str, Any]:
        """What sweep.json holds. Each cell leads with its win rates among the first opponent."""
        cells = []
        for row, worse in zip(self.rows, self.worse_than_best, strict=True):
            first, rest = asdict(row.among[self.rival]), asdict(row)
            lead = {"settings": rest.pop("name"), "win_rates": first.pop("values")}
            cells.append(lead | first | {"worse_than_best": worse} | rest)
        names = ("rival", "players", "games", "best_on_fresh_deals", "failed")
        return {name: getattr(self, name) for name in names} | {"cells": cells}

    def summary(self) -> Summary:
        """The table as text."""
        verdicts = ["", *("worse" if each else "cannot tell" for each in self.worse_than_best[1:])]
        rows: list[Cells] = [
            {"Settings": row.name}
            | row.cells()
            | {"Seeds": " ".join(map(row.figure, row.score.values)), "Beside the best": verdict}
            for row, verdict in zip(self.rows, verdicts, strict=True)
        ]
        games = f"{self.games:,} shared games at a table of {self.players}"
        ranked = "exact NashConv" if self.rows[0].nash_conv else f"win rate among {self.rival}"
        notes = [
            f"Rows are ranked by their {ranked}. Win rates are from {games}.",
            "Intervals allow for the luck of both the seeds and the deals.",
            *(f"{label} is left out: a run stopped." for label in self.failed),
            f"On fresh deals among {self.rival}, the best wins {self.best_on_fresh_deals:.2%}.",
        ]
        return Summary(rows, notes)


def parse_grid(texts: Sequence[str]) -> dict[str, list[Any]]:
    """Several axes. One that is named twice gets the values of both."""
    grid: dict[str, list[Any]] = {}
    for name, values in map(parse_axis, texts):
        grid.setdefault(name, []).extend(values)
    return grid


def parse_axis(text: str) -> tuple[str, list[Any]]:
    """`name=a,b,c`, or `name=[...]` with a TOML array, as a name and its values."""
    name, _, values = text.partition("=")
    if not values:
        raise UserError(f"'{text}' is no settings file, and no axis. Write one as width=16,32.")
    parsed = toml_value(values) if values.startswith("[") else map(toml_value, values.split(","))
    if isinstance(parsed, str):
        raise UserError(f"The values of {name} are not a TOML array. Put quotes round its text.")
    return name.replace("-", "_"), list(parsed)


def sweep(
    bases: Mapping[str, Settings],
    grid: Mapping[str, Sequence[Any]],
    out: Path,
    *,
    seeds: int,
    jobs: int | None,
    games: int,
    report: Report,
) -> SweepResult:
    """Train what `out` does not yet hold, then score every run on shared deals.

    There is a row for each of `bases`, by its label, with each combination of the grid's values.
    """
    check_counts(len(bases) * math.prod(map(len, grid.values())), seeds, jobs)
    table = _shared_table(bases)
    exam = Exam(
        settings=table,
        rivals=load_rivals(table),
        games=limits.GAMES.count(option("final_games"), games),
        seed=CHOOSING_SEED,
        exact=table.exact,
        threads=jobs,
    )
    plan = plan_runs(_rows(bases, grid), table.seed, seeds, rules_of(table), out)
    with holding(out / "sweep.json", SWEEP_VERSION):
        trained = train_missing(plan, jobs, report)
        report(f"scoring {len(trained) * seeds} runs on {games:,} shared games each")
        rows = sorted((exam.of_runs(*row) for row in trained.items()), key=lambda r: r.shortfall)
        again = replace(exam, rivals=exam.rivals[:1], seed=FRESH_SEED, exact=False)
        result = SweepResult(
            players=evaluation_players(table),
            games=games,
            rows=rows,
            worse_than_best=worse_than_first([row.score.values for row in rows]),
            best_on_fresh_deals=again.of_runs("", trained[rows[0].name]).score.mean,
            failed=[label for label in plan if label not in trained],
        )
        stored = {"version": SWEEP_VERSION} | result.to_json()
        write_output(out / "sweep.json", json.dumps(stored, indent=2) + "\n")
        save(draw_scores(charts_of(rows, {})), out / "sweep.png")
        runs = [read_run(folder, label) for label, row in trained.items() for folder, _ in row]
        try:
            by = "steps" if all(base.steps for base in bases.values()) else "seconds"
            save(curves_figure(runs, by, [result.rival], None), out / "curves.png")
        except UserError as error:  # Rows may have been evaluated at different tables.
            report(f"curves.png is not drawn. {error}")
    return result


def worse_than_first(rows: Sequence[Sequence[float]]) -> list[bool]:
    """For each row of seeds' scores, whether it differs from the first beyond the luck of seeds.

    Tukey's test allows for the first having been picked out of many.
    """
    if len(rows) < 2 or all(min(row) == max(row) for row in rows):
        return [False] * len(rows)
    return [bool(chance < _ERROR_RATE) for chance in stats.tukey_hsd(*rows).pvalue[0]]


def _shared_table(bases: Mapping[str, Settings]) -> Settings:
    """The settings that say how all rows are scored: among every opponent that any of them has."""
    (label, first), *others = bases.items()
    for other, base in others:
        if (evaluation_players(base), rules_of(base)) != (
            evaluation_players(first),
            rules_of(first),
        ):
            raise UserError(
                f"{label} and {other} differ in their rules or their table, so they cannot share "
                f"their games. Give all rows the same, as with {option('players')}."
            )
    rivals = dict.fromkeys(name for base in bases.values() for name in base.eval_opponents)
    if not rivals:
        raise UserError(
            f"A sweep needs an agent to score against. Give {option('eval_opponents')}."
        )
    exact = any(base.exact for base in bases.values())
    return first.changed({"eval_opponents": list(rivals), "exact": exact})


def _rows(bases: Mapping[str, Settings], grid: Mapping[str, Sequence[Any]]) -> dict[str, Settings]:
    """Each row's settings. One that the rows share is refused only if none of them can use it."""
    for name, values in grid.items():
        if name in ("seed", "eval_opponents", "exact"):
            raise UserError(f"{name} cannot be an axis: all rows share their seeds and scoring.")
        if not values:
            raise UserError(f"The axis {name} has no values. Give it some.")
    rows, used = {}, set[str]()
    for (file, base), values in product(bases.items(), product(*grid.values())):
        changes = dict(zip(grid, values, strict=True))
        label = " ".join([file, *(f"{name}={value}" for name, value in changes.items())]).strip()
        rows[label or "base"] = row = base.changed(changes)
        used |= said(row).keys() - unused(row).keys()
    for label, row in rows.items():
        given = said(row)
        kept = {n: given[n] for n in given if n in grid or n not in used or n not in unused(row)}
        rows[label] = with_defaults(Settings(), stated(row)).changed(kept)
    return rows
