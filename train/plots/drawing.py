"""Drawing learning curves with Matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, product

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter
from numpy.typing import NDArray

from .style import plain, tidy

_LOOKS = list(product(("-", "--", "-."), (f"C{colour}" for colour in range(10))))


@dataclass(frozen=True, kw_only=True)
class Evaluations:
    """One run's win rates, each with its 95% interval."""

    at: NDArray[np.float64]
    """The steps or the seconds of training."""
    win_rate: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


def draw(
    curves: Mapping[str, Sequence[Evaluations]], marks: Mapping[str, float], title: str, unit: str
) -> Figure:
    """A curve for each label's seeds, and a level line for each of `marks`."""
    figure = Figure(figsize=(8, 4.6 + 0.22 * len(curves)), layout="constrained")
    axes = figure.subplots()
    lines, labels = [], []
    for (label, seeds), (dashes, colour) in zip(curves.items(), cycle(_LOOKS), strict=False):
        lines.append(_draw_curve(axes, seeds, colour, dashes))
        covers = f"mean of {len(seeds)} seeds; band: lowest to highest seed"
        covers = covers if seeds[1:] else "one run; band: 95% interval of each evaluation"
        labels.append(f"{plain(label)}  ({covers})")
    low, high = _rates_in_view([run for seeds in curves.values() for run in seeds], marks)
    axes.set(title=plain(title), xlabel=unit, ylabel="Win rate", ylim=(low, high))
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    tidy(axes)
    _draw_marks(axes, marks, line_height=(high - low) / 24)
    if luck := _luck_of_the_deals(curves):
        lines.append(Line2D([], [], linestyle="none"))
        labels.append(f"Bands over seeds leave out the luck of the deals: ±{100 * luck:.1f} points")
    figure.legend(lines, labels, loc="outside lower left", frameon=False, fontsize="small")
    return figure


def _luck_of_the_deals(curves: Mapping[str, Sequence[Evaluations]]) -> float:
    """Half the widest 95% interval of a last evaluation that no band shows."""
    banded = (run for seeds in curves.values() if seeds[1:] for run in seeds)
    return max((float(run.high[-1] - run.low[-1]) / 2 for run in banded), default=0.0)


def _draw_curve(axes: Axes, seeds: Sequence[Evaluations], colour: str, dashes: str) -> Artist:
    at, middle, low, high = seeds[0].at, seeds[0].win_rate, seeds[0].low, seeds[0].high
    if seeds[1:]:
        # Seeds are evaluated at slightly different points, and one may have stopped early.
        at = np.unique(np.concatenate([run.at for run in seeds]))
        start = max(run.at[0] for run in seeds)
        at = at[(at >= start) & (at <= max(start, min(run.at[-1] for run in seeds)))]
        rates = np.array([np.interp(at, run.at, run.win_rate) for run in seeds])
        middle, low, high = rates.mean(axis=0), rates.min(axis=0), rates.max(axis=0)
        for run in seeds:
            axes.plot(run.at, run.win_rate, color=colour, linewidth=0.5, alpha=0.4)
    axes.fill_between(at, low, high, color=colour, alpha=0.18, linewidth=0)
    marker = "" if seeds[1:] and len(at) > 1 else "."
    return axes.plot(at, middle, color=colour, linestyle=dashes, linewidth=2, marker=marker)[0]


def _rates_in_view(runs: Sequence[Evaluations], marks: Mapping[str, float]) -> tuple[float, float]:
    rates = [*marks.values(), *(rate for run in runs for rate in (*run.low, *run.high))]
    margin = max(max(rates) - min(rates), 0.01) / 20
    return min(rates) - margin, max(rates) + margin


def _draw_marks(axes: Axes, marks: Mapping[str, float], line_height: float) -> None:
    """Level lines with their names at the right, moved up where two would overlap."""
    place = -1.0
    for name, rate in sorted(marks.items(), key=lambda mark: mark[1]):
        place = max(rate, place + line_height)
        axes.axhline(rate, color="0.35", linestyle=":", linewidth=1)
        text, beside = f"{plain(name)} {rate:.1%}", axes.get_yaxis_transform()
        axes.text(1.01, place, text, transform=beside, va="center", fontsize="small", color="0.25")
