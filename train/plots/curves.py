"""What a plot shows: the runs' evaluations, and the win rates of reference agents."""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...agents.agent import Agent, check_rules
from ...agents.loading import AgentLike
from ...league.entrants import enter
from ...rules.variants import CONTEST, PRESETS
from ...support.errors import UserError, check_choice
from ...support.spelling import option
from .. import evaluation
from ..evaluation import WATCHING_SEED, evaluation_players, load_rivals
from ..runs.progress_table import read_rows, series
from ..settings import rules_of
from .drawing import Evaluations, draw
from .groups import Run, find_runs, grouped

# For each choice of `by`, its column of progress.csv and the name of the axis.
_AXES = {"steps": ("step", "Steps (decisions)"), "seconds": ("time/seconds", "Seconds of training")}
_REFERENCES = {
    CONTEST: ("blocker", "champion"),
    PRESETS["shichinarabe"]: ("miser", "champion-shichinarabe"),
}


def curves_figure(
    names: Sequence[str | os.PathLike[str]],
    by: str,
    among: str | None,
    references: Sequence[AgentLike] | None,
) -> Figure:
    """The figure that `plot` returns."""
    check_choice(option("by"), by, _AXES)
    if not (found := find_runs(names)):
        raise UserError("Name at least one run's folder, or a sweep's.")
    _check_comparable(found)
    rows = {run.folder: read_rows(run.folder.progress) for run in found}
    among = _first_rival(found[0], rows[found[0].folder]) if among is None else among
    column, unit = _AXES[by]

    def evaluations(run: Run) -> Evaluations:
        columns = (f"eval/{among}/{part}" for part in ("win_rate", "low", "high"))
        if not (points := series(rows[run.folder], column, *columns)):
            raise UserError(
                f"{run.folder.path} has no evaluations among {among}. Leave it out, or give "
                f"{option('among')} one of its eval_opponents."
            )
        # An untrained policy lies so far below the rest that it would flatten them.
        first = int(len(points) > 1 and not run.settings.init)
        at, win_rate, low, high = np.array(sorted(points)[first:]).T
        return Evaluations(at=at, win_rate=win_rate, low=low, high=high)

    curves = {
        label: _overlapping({run.folder.path: evaluations(run) for run in seeds})
        for label, seeds in grouped(found).items()
    }
    players, rules = evaluation_players(found[0].settings), rules_of(found[0].settings)
    counts = sorted({run.settings.eval_games for run in found})
    marks = _measure(references, found[0], among, counts[-1]) | {"par": 1 / players}
    games = " or ".join(f"{count:,}" for count in counts)
    title = f"Alone among {among} at a table of {players}, on {games} fixed games"
    return draw(curves, marks, title if rules == CONTEST else f"{title}\nRules: {rules}", unit)


def _overlapping(seeds: Mapping[Path, Evaluations]) -> list[Evaluations]:
    """The seeds of a curve, but for those that ended long before another was first evaluated."""
    start = max(seed.at[0] for seed in seeds.values())
    early = [path for path, seed in seeds.items() if seed.at[-1] < start / 2]
    for path in early:
        warnings.warn(f"{path} is left out: it ends before the other seeds begin.", stacklevel=1)
    return [seed for path, seed in seeds.items() if path not in early]


def _check_comparable(runs: Sequence[Run]) -> None:
    tables = {
        f"at a table of {evaluation_players(run.settings)} ({rules_of(run.settings)})": run
        for run in runs
    }
    if len(tables) > 1:
        one, other, *_ = (f"{run.folder.path} {table}" for table, run in tables.items())
        raise UserError(f"The runs were not evaluated alike: {one}, and {other}. Plot them apart.")


def _first_rival(run: Run, rows: Sequence[dict[str, str]]) -> str:
    """The first of `eval_opponents`, as the log calls it: by its label, if it has one."""
    columns = dict.fromkeys(column for row in rows for column in row)
    logged = [found[1] for c in columns if (found := re.fullmatch("eval/(.+)/win_rate", c))]
    for name in run.settings.eval_opponents:
        for rival in logged:
            if name == rival or name.startswith(f"{rival}="):
                return rival
    if not logged:
        raise UserError(f"{run.folder.path} has no evaluations. Train with eval_opponents.")
    return logged[0]


def _measure(
    references: Sequence[AgentLike] | None, run: Run, among: str, games: int
) -> dict[str, float]:
    """Each reference agent's win rate on the evaluations' own deals, whose luck it then shares."""
    rules = rules_of(run.settings)
    usual = _REFERENCES.get(rules, ("miser" if rules.passes else "blocker",))
    if not (agents := enter(usual if references is None else references)):
        return {}
    for agent in agents:
        check_rules(agent, rules)
        if agent.name == "par":
            raise UserError("The line called par is always drawn. Give the agent another label.")
    try:
        rival = _rival(run, among)
    except UserError as error:
        if references is not None:
            raise
        warnings.warn(f"No reference agents are marked. {error}", stacklevel=1)
        return {}

    settings = run.settings
    return {
        agent.name: evaluation.among(agent, rival, settings, games, WATCHING_SEED, None).win_rate
        for agent in agents
    }


def _rival(run: Run, name: str) -> Agent:
    for rival in load_rivals(run.settings, run.folder.started_in()):
        if rival.name == name:
            return rival
    raise UserError(f"{name} is no longer among the eval_opponents of {run.folder.path}.")
