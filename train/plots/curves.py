"""What a plot shows: the runs' evaluations, and what reference agents score."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from ...agents.agent import Agent, check_rules
from ...agents.loading import AgentLike, load
from ...agents.names import located, parse_name, runs_no_code
from ...agents.shipped import best_agent
from ...league.entrants import enter
from ...rules.variants import CONTEST
from ...rules.view_batch import Knowledge
from ...support.errors import UserError, check_choice
from ...support.spelling import option
from .. import evaluation
from ..evaluation import WATCHING_SEED, evaluation_players
from ..settings import Settings, rules_of
from .drawing import NASH_CONV, WIN_RATE, Chart, Evaluations, draw_curves
from .groups import Run, find_runs, grouped

Curves = Mapping[str, Sequence[Evaluations]]

# For each choice of `by`, its column of the log and the name of the axis.
_AXES = {"steps": ("step", "Steps (decisions)"), "seconds": ("time/seconds", "Seconds of training")}


def curves_figure(
    names: Sequence[str | os.PathLike[str]],
    by: str,
    among: str | None,
    references: Sequence[AgentLike] | None,
) -> Figure:
    """The figure that `plot` returns."""
    check_choice(option("by"), by, _AXES)
    if not (runs := find_runs(names)):
        raise UserError("Name at least one run's folder, or a sweep's.")
    _check_comparable(runs)
    groups = {label: _overlapping(seeds, by) for label, seeds in grouped(runs).items()}
    among = among or next(iter(runs[0].rivals), None)
    if not among and not all(run.is_exact for run in runs):
        raise UserError(f"{runs[0].folder.path} has no evaluations. Train with eval_opponents.")
    settings, agents, charts = runs[0].settings, _references(references, runs[0].settings), []
    if among:
        curves = {name: [_win_rates(run, among, by) for run in s] for name, s in groups.items()}
        counts = sorted({run.settings.eval_games for run in runs})
        marks = {}
        if rival := _harmless_rival(runs[0], among):
            for agent in agents:  # On the evaluations' own deals, whose luck it then shares.
                won = evaluation.among(agent, rival, settings, counts[-1], WATCHING_SEED, None)
                marks[agent.name] = won.win_rate
        elif references:
            raise UserError(
                f"No agent can be measured among {among}, which is gone or is code: plot runs no "
                f"code that a run names. Leave out {option('references')}."
            )
        charts.append(_win_rate_chart(f"Alone among {among}", curves, marks, settings, counts))
    if exact := {name: s for name, s in groups.items() if all(run.is_exact for run in s)}:
        curves = {name: [_nash_convs(run, by) for run in seeds] for name, seeds in exact.items()}
        charts.append(_nash_conv_chart(curves, agents, settings))
    about = {label: _about(seeds, by, bool(among)) for label, seeds in groups.items()}
    return draw_curves(charts, about, _unit(runs, by))


def run_figure(run: Run) -> Figure:
    """One run's learning curves, among each of its evaluation opponents."""
    charts, settings = [], run.settings
    curves = {f"among {rival}": [_win_rates(run, rival, "steps")] for rival in run.rivals}
    about = dict.fromkeys(curves, _about([run], "steps", intervals=True))
    if curves:
        charts.append(_win_rate_chart("Alone", curves, {}, settings, [settings.eval_games]))
    if run.is_exact:
        about["in every seat"] = _about([run], "steps", intervals=False)
        charts.append(
            _nash_conv_chart({"in every seat": [_nash_convs(run, "steps")]}, [], settings)
        )
    return draw_curves(charts, about, _unit([run], "steps"))


def _win_rate_chart(
    seated: str, curves: Curves, marks: dict[str, float], settings: Settings, counts: Sequence[int]
) -> Chart[Sequence[Evaluations]]:
    players, rules = evaluation_players(settings), rules_of(settings)
    games = " or ".join(f"{count:,}" for count in counts)
    title = f"{seated} at a table of {players}, on {games} fixed games"
    title += "" if rules == CONTEST else f"\nRules: {rules}"
    return Chart(title=title, measure=WIN_RATE, shown=curves, marks=marks | {"par": 1 / players})


def _nash_conv_chart(
    curves: Curves, references: Sequence[Agent], settings: Settings
) -> Chart[Sequence[Evaluations]]:
    from ...exact import nash_conv

    players, rules = evaluation_players(settings), rules_of(settings)
    marks = {a.name: nash_conv(a, players=players, rules=rules).nash_conv for a in references}
    title = f"In all {players} seats: 0 is an equilibrium"
    title += "" if settings.eval_opponents else f"\nRules: {rules}"
    return Chart(title=title, measure=NASH_CONV, shown=curves, marks=marks)


def _win_rates(run: Run, among: str, by: str) -> Evaluations:
    columns = (f"eval/{among}/{part}" for part in ("win_rate", "low", "high"))
    if not (points := run.series(_AXES[by][0], *columns)):
        raise UserError(
            f"{run.folder.path} has no evaluations among {among}. Leave it out, or give "
            f"{option('among')} one of its eval_opponents."
        )
    # An untrained policy lies so far below the rest that it would flatten them.
    first = int(len(points) > 1 and not run.settings.init)
    at, win_rate, low, high = np.array(points[first:]).T
    return Evaluations(at=at, value=win_rate, low=low, high=high)


def _nash_convs(run: Run, by: str) -> Evaluations:
    at, value = np.array(run.series(_AXES[by][0], "nash_conv")).T
    return Evaluations(at=at, value=value, low=value, high=value)


def _about(seeds: Sequence[Run], by: str, intervals: bool) -> str:
    """What the legend says of a curve."""
    run = seeds[0]
    words = ["sampled" if run.settings.sample else "greedy"]
    if by == "steps" and run.plays_out:
        steps, playouts = max(run.series("step", "rollout/playouts"), default=(0, 0))
        words.append(f"{playouts / steps:.1f} playouts a step" if playouts else "with playouts")
    if seeds[1:]:
        words.append(f"mean of {len(seeds)} seeds; band: lowest to highest")
    elif intervals:
        words.append("one run; band: 95% interval")
    return "; ".join(words)


def _unit(runs: Sequence[Run], by: str) -> str:
    left_out = by == "steps" and any(run.plays_out for run in runs)
    return _AXES[by][1] + (", not counting the playouts" if left_out else "")


def _overlapping(seeds: Sequence[Run], by: str) -> list[Run]:
    """The seeds of a curve, but for those that ended long before another was first evaluated."""
    evaluated = []
    for run in seeds:
        column = f"eval/{run.rivals[0]}/win_rate" if run.rivals else "nash_conv"
        evaluated.append([at for at, _ in run.series(_AXES[by][0], column)] or [0.0])
    start = max(at[:2][-1] for at in evaluated)
    return [run for run, at in zip(seeds, evaluated, strict=True) if at[-1] >= start / 2]


def _check_comparable(runs: Sequence[Run]) -> None:
    tables = {
        f"at a table of {evaluation_players(run.settings)} ({rules_of(run.settings)})": run
        for run in runs
    }
    if len(tables) > 1:
        one, other, *_ = (f"{run.folder.path} {table}" for table, run in tables.items())
        raise UserError(f"The runs were not evaluated alike: {one}, and {other}. Plot them apart.")


def _references(named: Sequence[AgentLike] | None, settings: Settings) -> list[Agent]:
    rules = rules_of(settings)
    if named is None:
        best = best_agent(rules, Knowledge.STANDING, players=evaluation_players(settings))
        named = list(dict.fromkeys(["miser" if rules.passes else "blocker", best.name]))
    agents = enter(named)
    for agent in agents:
        check_rules(agent, rules)
        if agent.name == "par":
            raise UserError("The line called par is always drawn. Give the agent another label.")
    return agents


def _harmless_rival(run: Run, among: str) -> Agent | None:
    """The opponent that the log calls `among`, if it is still there and loading it runs no code."""
    for name in run.settings.eval_opponents:
        found = located(name, run.folder.started_in())
        if among in (name, parse_name(found).label) and runs_no_code(found):
            with suppress(UserError):
                return load(found)
    return None
