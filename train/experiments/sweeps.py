"""A grid of settings times seeds, one run a core, judged by the spread across seeds."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from ...agents import load
from ...agents.agent import check_rules
from ...league import PlayerResult
from ...support import limits
from ...support.errors import UserError
from ...support.files import parse_toml, write_atomically
from ...support.outputs import check_empty, locked
from ...support.spelling import option
from ..evaluation import CHOOSING_SEED, FRESH_SEED, among, evaluation_players, load_rivals
from ..learner import new_learner
from ..plots.drawing import WIN_RATE, Chart, draw_scores
from ..plots.plotting import plot
from ..plots.saving import save
from ..resolving import resolve
from ..runs.folder import RunFolder
from ..settings import NETWORK_SHAPE, Settings, agent_name, rules_of
from .jobs import finish_runs, wait_until_free

SWEEP_VERSION = 1
_ERROR_RATE = 0.05


@dataclass(frozen=True)
class Cell:
    """One combination of the grid's values, and how its seeds did."""

    settings: str
    runs: list[str]
    win_rates: list[float]
    mean: float
    low: float | None
    """With `high`, the mean's 95% interval, over both seeds and deals. One seed gives none."""
    high: float | None
    worse_than_best: bool = False
    """False also when the seeds are too few or too spread to tell."""

    @property
    def values(self) -> list[float]:
        return self.win_rates


@dataclass(frozen=True)
class SweepResult:
    """The cells, best first."""

    rival: str
    players: int
    games: int
    cells: list[Cell]
    best_on_fresh_deals: float
    """The first cell's mean again, on deals that had no part in choosing it."""
    failed: list[str]
    """The combinations that are left out because a run of theirs stopped."""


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
        raise UserError(f"'{text}' is not an axis of a grid. Write one as width=16,32.")
    parsed = _toml_value(values) if values.startswith("[") else map(_toml_value, values.split(","))
    if isinstance(parsed, str):
        raise UserError(f"The values of {name} are not a TOML array. Put quotes round its text.")
    return name.replace("-", "_"), list(parsed)


def sweep(
    base: Settings,
    grid: Mapping[str, Sequence[Any]],
    out: Path,
    *,
    seeds: int,
    jobs: int | None,
    games: int,
    progress: Callable[[str], None],
) -> SweepResult:
    """Train what `out` does not yet hold of the grid, then score every run on shared deals."""
    limits.SWEEP_RUNS.count(option("seeds"), seeds)
    limits.SWEEP_RUNS.check(seeds * math.prod(map(len, grid.values())))
    limits.GAMES.count(option("final_games"), games)
    if jobs is not None:
        limits.THREADS.count(option("jobs"), jobs)
    for name, values in grid.items():
        if name in ("seed", "eval_opponents"):
            raise UserError(f"{name} cannot be an axis: all rows share their seeds and opponent.")
        if not values:
            raise UserError(f"The axis {name} has no values. Give it some.")
    if not base.eval_opponents:
        raise UserError(
            f"A sweep needs an agent to score against. Give {option('eval_opponents')}."
        )
    rival = load_rivals(base)[0]
    plan = _plan(base, grid, seeds, out)
    runs = [run for cell in plan.values() for run in cell]
    if not any(out.glob("*-seed-*/run.json")):
        check_empty(out, f"Choose another {option('out')}.")
    with locked(out, "sweeping"):
        _lay_out(runs)
        finish_runs([folder for folder, _ in runs if not folder.policy.exists()], jobs, progress)
    failed = [label for label, cell in plan.items() if not all(f.policy.exists() for f, _ in cell)]
    plan = {label: cell for label, cell in plan.items() if label not in failed}
    if not plan:
        raise UserError("Every row has a run that stopped. Mend the cause, and give it again.")

    def scores(label: str, seed: int) -> list[PlayerResult]:
        """At the table of the base settings, whatever a row was trained at."""
        policies = (load(agent_name(folder.policy, settings)) for folder, settings in plan[label])
        return [among(policy, rival, base, games, seed, jobs) for policy in policies]

    progress(f"scoring {len(plan) * seeds} runs on {games:,} shared games each")
    cells = [
        _cell(label, [folder.path.name for folder, _ in cell], scores(label, CHOOSING_SEED))
        for label, cell in plan.items()
    ]
    cells = judged(cells)
    fresh = float(np.mean([each.win_rate for each in scores(cells[0].settings, FRESH_SEED)]))
    result = SweepResult(rival.name, evaluation_players(base), games, cells, fresh, failed)
    stored = {"version": SWEEP_VERSION} | asdict(result)
    write_atomically(out / "sweep.json", json.dumps(stored, indent=2) + "\n")
    title = f"Win rate among {rival.name}, at a table of {evaluation_players(base)}"
    chart = Chart(title=title, measure=WIN_RATE, shown={c.settings: c for c in cells}, marks={})
    save(draw_scores([chart]), out / "sweep.png")
    try:
        folders = [folder.path for cell in plan.values() for folder, _ in cell]
        by = "seconds" if base.seconds else "steps"
        plot(folders, out / "curves.png", by=by, among=rival.name)
    except UserError as error:  # Rows may have been evaluated at different tables.
        progress(f"curves.png is not drawn. {error}")
    return result


def judged(cells: list[Cell]) -> list[Cell]:
    """The cells, best first, with those marked that are worse beyond the luck of seeds.

    Tukey's test allows for the best having been picked out of many.
    """
    cells = sorted(cells, key=lambda cell: -cell.mean)
    if len(cells) < 2 or not any(np.ptp(cell.win_rates) for cell in cells):
        return cells
    chances = stats.tukey_hsd(*(cell.win_rates for cell in cells)).pvalue[0]
    return [
        replace(cell, worse_than_best=bool(chance < _ERROR_RATE))
        for cell, chance in zip(cells, chances, strict=True)
    ]


Run = tuple[RunFolder, Settings]


def _plan(
    base: Settings, grid: Mapping[str, Sequence[Any]], seeds: int, out: Path
) -> dict[str, list[Run]]:
    plan: dict[str, list[Run]] = {}
    stems: dict[str, str] = {}
    for values in product(*grid.values()):
        changes = dict(zip(grid, values, strict=True))
        label = " ".join(f"{name}={value}" for name, value in changes.items()) or "base"
        if base.init and changes.keys() & NETWORK_SHAPE:
            _refuse_shapes_beside_init(base, changes, label)
        learner = new_learner(base.changed(changes))  # This refuses what cannot run.
        try:
            check_rules(learner.policy, rules_of(base))
        except UserError as error:
            raise UserError(
                f"{label} cannot be scored under the shared rules, {rules_of(base)}. "
                "Sweep under each set of rules apart."
            ) from error
        stem = re.sub(r"[^\w.@-]+", "-", label).strip("-")[:150]
        # Labels that differ only in punctuation or in case must not share a folder.
        if stems.setdefault(stem.lower(), label) != label:
            stem += "-" + hashlib.sha256(label.encode()).hexdigest()[:8]
        plan[label] = [
            (RunFolder(out / f"{stem}-seed-{seed}"), replace(learner.settings, seed=seed))
            for seed in range(base.seed, base.seed + seeds)
        ]
    return plan


def _refuse_shapes_beside_init(base: Settings, changes: Mapping[str, Any], label: str) -> None:
    fitted = resolve(base).settings
    if any(changes[name] != getattr(fitted, name) for name in changes.keys() & NETWORK_SHAPE):
        raise UserError(f"{label} cannot be tried, since init decides the network. Drop init.")


def _lay_out(runs: list[Run]) -> None:
    """Give every run its folder and settings, so that training it is the same as resuming it."""
    for folder, settings in runs:
        if folder.holds_a_run():
            folder.require_settings(settings)
    for folder, settings in runs:
        if folder.settings.exists():
            wait_until_free(folder)
        if not folder.holds_a_run():
            folder.create(settings)
        folder.require_settings(settings)


def _cell(label: str, runs: list[str], results: list[PlayerResult]) -> Cell:
    rates = [each.win_rate for each in results]
    mean = float(np.mean(rates))
    if len(rates) < 2:
        return Cell(label, runs, rates, mean, None, None)
    over_seeds = stats.sem(rates) * stats.t.ppf(1 - _ERROR_RATE / 2, len(rates) - 1)
    # The runs share their deals, so more seeds do not average the luck of those away.
    over_deals = np.mean([(each.high - each.low) / 2 for each in results])
    margin = math.hypot(over_seeds, over_deals)
    return Cell(label, runs, rates, mean, max(mean - margin, 0), min(mean + margin, 1))


def _toml_value(text: str) -> Any:
    try:
        return parse_toml(f"value = {text}")["value"]
    except ValueError:
        return text
