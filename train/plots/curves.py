"""What a plot shows: the runs' evaluations, and what reference agents score."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from ...agents.agent import Agent, check_rules
from ...agents.loading import AgentLike, load
from ...agents.names import located, parse_name, runs_no_code
from ...agents.shipped import best_agent
from ...league.entrants import enter
from ...rules.view_batch import Knowledge
from ...support.errors import UserError, check_choice
from ...support.option_advice import option
from ..evaluation import WATCHING_SEED, among, evaluation_players, exact_nash_conv
from ..settings import Settings, rules_of
from .charts import NASH_CONV, WIN_RATE, Chart, Evaluations
from .drawing import draw_curves
from .groups import Run, grouped

# For each choice of `by`, its column of the log and the name of the axis.
_AXES = {"steps": ("step", "Steps (decisions)"), "seconds": ("time/seconds", "Seconds of training")}


def curves_figure(
    runs: Sequence[Run], by: str, rivals: Sequence[str], references: Sequence[AgentLike] | None
) -> Figure:
    """A panel for the win rates among each of `rivals`, and one for NashConv if it was logged."""
    check_choice(option("by"), by, _AXES)
    tables = {_table_of(run.settings): run.folder.path for run in runs}
    if len(tables) > 1:
        one, other, *_ = (f"{path} {table}" for table, path in tables.items())
        raise UserError(f"The runs were not evaluated alike: {one}, and {other}. Plot them apart.")
    (column, unit), (table,), settings = _AXES[by], tables, runs[0].settings
    groups = {label: _overlapping(seeds, column) for label, seeds in grouped(runs).items()}
    players, agents = evaluation_players(settings), _references(references, settings)
    counts, charts = sorted({run.settings.eval_games for run in runs}), []
    for name in rivals:
        curves = {
            label: [_win_rates(run, name, column) for run in s] for label, s in groups.items()
        }
        marks = {"par": 1 / players}
        if agents and (rival := _harmless_rival(runs[0], name)):
            for agent in agents:  # On the evaluations' own deals, whose luck it then shares.
                won = among(agent, rival, settings, counts[-1], WATCHING_SEED, None)
                marks[agent.name] = won.win_rate
        elif references:
            raise UserError(
                f"No agent can be measured among {name}, which is gone or is code: plot runs no "
                f"code that a run names. Leave out {option('references')}."
            )
        title = f"Alone among {name}, on {' or '.join(f'{n:,}' for n in counts)} fixed games"
        charts.append(Chart(title, WIN_RATE, curves, marks))
    if exact := {label: s for label, s in groups.items() if all(run.is_exact for run in s)}:
        curves = {label: [_nash_convs(run, column) for run in s] for label, s in exact.items()}
        marks = {agent.name: exact_nash_conv(agent, settings) for agent in agents}
        charts.append(Chart("In every seat: 0 is an equilibrium", NASH_CONV, curves, marks))
    if not charts:
        raise UserError(f"{runs[0].folder.path} has no evaluations. Train with eval_opponents.")
    charts[0] = replace(charts[0], title=f"{charts[0].title}\n{table}")
    if by == "steps" and any(run.plays_out for run in runs):
        unit += ", not counting the playouts"
    about = {label: _about(seeds, by, bool(rivals)) for label, seeds in groups.items()}
    return draw_curves(charts, about, unit)


def _table_of(settings: Settings) -> str:
    return f"at a table of {evaluation_players(settings)} (rules: {rules_of(settings)})"


def _win_rates(run: Run, rival: str, column: str) -> Evaluations:
    columns = (f"eval/{rival}/{part}" for part in ("win_rate", "low", "high"))
    if not (points := run.series(column, *columns)):
        raise UserError(
            f"{run.folder.path} has no evaluations among {rival}. Leave it out, or give "
            f"{option('among')} one of its eval_opponents."
        )
    # An untrained policy lies so far below the rest that it would flatten them.
    first = int(len(points) > 1 and not run.settings.init)
    at, win_rate, low, high = np.array(points[first:]).T
    return Evaluations(at=at, value=win_rate, low=low, high=high)


def _nash_convs(run: Run, column: str) -> Evaluations:
    at, value = np.array(run.series(column, "nash_conv")).T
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


def _overlapping(seeds: Sequence[Run], column: str) -> list[Run]:
    """The seeds of a curve, but for those that ended long before another was first evaluated."""
    evaluated = []
    for run in seeds:
        measure = f"eval/{run.rivals[0]}/win_rate" if run.rivals else "nash_conv"
        evaluated.append([at for at, _ in run.series(column, measure)] or [0.0])
    start = max(at[:2][-1] for at in evaluated)
    return [run for run, at in zip(seeds, evaluated, strict=True) if at[-1] >= start / 2]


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


def _harmless_rival(run: Run, logged: str) -> Agent | None:
    """The opponent of this name in the log, if it is still there and loading it runs no code."""
    for name in run.settings.eval_opponents:
        found = located(name, run.folder.started_in())
        if logged in (name, parse_name(found).label) and runs_no_code(found):
            with suppress(UserError):
                return load(found)
    return None
