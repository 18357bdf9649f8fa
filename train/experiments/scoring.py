"""Scoring the rows of a sweep or a benchmark, and showing their scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Any

from ...agents import Agent, Policy, load
from ...agents.solution import Solution
from ...league.wording import percent_range
from ...support.intervals import student_reach
from ...support.tabular import Cells
from ..evaluation import among, exact_nash_conv
from ..plots.charts import NASH_CONV, WIN_RATE, Chart, Score
from ..runs.folder import RunFolder
from ..settings import Settings, agent_name

_COSTS = {
    "steps": "step",
    "playouts": "rollout/playouts",
    "seconds": "time/seconds",
    "cpu_seconds": "time/cpu_seconds",
}


@dataclass(frozen=True, kw_only=True)
class ScoredRow:
    """How the seeds of one way of training did, or one agent."""

    name: str
    plays: str | None
    """greedy or sampled, for a policy."""
    among: dict[str, Score]
    """The win rate among each opponent."""
    nash_conv: Score | None
    runs: Sequence[str] = ()
    steps: float | None = None
    """With the next three, what a run took on average. None where that is not known."""
    playouts: float | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None

    @property
    def score(self) -> Score:
        """What ranks it: its NashConv, or else its win rate among the first opponent."""
        return self.nash_conv or next(iter(self.among.values()))

    @property
    def shortfall(self) -> float:
        """The less, the better."""
        return self.score.mean if self.nash_conv else -self.score.mean

    def cells(self) -> Cells:
        """Its scores as text: first the one that ranks it, with its interval."""
        score, rivals = self.score, list(self.among)
        heading = "NashConv" if self.nash_conv else "Win rate"
        if score.low is None or score.high is None:
            interval = "unknown"
        elif self.nash_conv:
            interval = f"{score.low:.4f} to {score.high:.4f}" if self.runs else "exact"
        else:
            interval = percent_range(score.low, score.high)
        others = rivals if self.nash_conv else rivals[1:]
        return {
            "Plays": self.plays or "",
            heading: self.figure(score.mean),
            "95% interval": interval,
            **{f"Among {rival}": _with_margin(self.among[rival]) for rival in others},
        }

    def figure(self, value: float) -> str:
        """A value of the measure that ranks it."""
        if self.nash_conv:
            return f"{value:.6f}" if value < 0.001 else f"{value:.4f}"
        return f"{value:.2%}"


@dataclass(frozen=True, kw_only=True)
class Exam:
    """The games that every row plays, at the table and under the rules of `settings`."""

    settings: Settings
    rivals: Sequence[Agent]
    games: int
    seed: int
    exact: bool
    threads: int | None

    def of_agent(self, agent: Agent) -> ScoredRow:
        """An agent's row, whose intervals cover the luck of the deals."""
        rates, exact = {}, None
        for rival in self.rivals:
            won = among(agent, rival, self.settings, self.games, self.seed, self.threads)
            rates[rival.name] = Score([won.win_rate], won.win_rate, won.low, won.high)
        if self.exact:
            value = exact_nash_conv(agent, self.settings)
            exact = Score([value], value, value, value)
        return ScoredRow(name=agent.name, plays=way_of_playing(agent), among=rates, nash_conv=exact)

    def of_runs(self, name: str, runs: Sequence[tuple[RunFolder, Settings]]) -> ScoredRow:
        """The row of some finished runs, which differ in their seed."""
        seeds = [self.of_agent(load(agent_name(run.policy, settings))) for run, settings in runs]
        ends = [folder.read_log()[-1] for folder, _ in runs]
        costs: dict[str, Any] = {
            cost: fmean(end[column] for end in ends) if all(column in e for e in ends) else None
            for cost, column in _COSTS.items()
        }
        exact = [seed.nash_conv for seed in seeds if seed.nash_conv]
        return replace(
            seeds[0],
            name=name,
            among={r.name: over_seeds([s.among[r.name] for s in seeds], 1) for r in self.rivals},
            nash_conv=over_seeds(exact, math.inf) if exact else None,
            runs=[folder.path.name for folder, _ in runs],
            **costs,
        )


def way_of_playing(agent: Agent) -> str | None:
    """greedy or sampled, for an agent that can play either way."""
    if not isinstance(agent, Policy | Solution):
        return None
    return "sampled" if agent.sample else "greedy"


def over_seeds(seeds: Sequence[Score], most: float) -> Score:
    """The mean of the seeds' scores, with Student's interval, which stops at 0 and at `most`."""
    values = [seed.mean for seed in seeds]
    mean = fmean(values)
    if len(values) < 2:
        return Score(values, mean, None, None)
    spread = student_reach(len(values) - 1) * stdev(values) / math.sqrt(len(values))
    # The runs share their deals, so more seeds do not average the luck of those away.
    margin = math.hypot(spread, fmean(map(_margin, seeds)))
    return Score(values, mean, max(mean - margin, 0), min(mean + margin, most))


def charts_of(rows: Sequence[ScoredRow], marks: Mapping[str, float]) -> list[Chart[Score]]:
    """A chart for each measure. The first is the one that ranks the rows, and has the `marks`."""
    charts = [
        Chart(f"Alone among {rival}", WIN_RATE, {row.name: row.among[rival] for row in rows}, {})
        for rival in rows[0].among
    ]
    if exact := {row.name: row.nash_conv for row in rows if row.nash_conv}:
        charts.insert(0, Chart("In every seat", NASH_CONV, exact, {}))
    return [replace(charts[0], marks=marks), *charts[1:]]


def _margin(score: Score) -> float:
    return ((score.high or 0) - (score.low or 0)) / 2


def _with_margin(score: Score) -> str:
    margin = "" if score.low is None else f" ± {100 * _margin(score):.2f}"
    return f"{100 * score.mean:.2f}{margin}%"
