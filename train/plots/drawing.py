"""Drawing with Matplotlib: learning curves, and the scores that runs end with."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, product
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from ...support.tabular import printable
from .charts import NASH_CONV, Chart, Evaluations, Score

_LOOKS = list(product(("-", "--", "-."), (f"C{colour}" for colour in range(10))))
_MARK: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 1}
_MOST_COLUMNS = 2
# A NashConv under this is 0.
_ROUNDING = 1e-9


def draw_curves(
    charts: Sequence[Chart[Sequence[Evaluations]]], about: Mapping[str, str], unit: str
) -> Figure:
    """A curve for each label's seeds. The legend gives each label with what is said `about` it."""
    legend_height = 0.22 * (len(about) + 1)
    figure = Figure(figsize=(8, height := 1.2 + 3.3 * len(charts) + legend_height))
    # These margins stand where no layout is worked out, which takes as long as the drawing.
    figure.subplots_adjust(0.12, (0.6 + legend_height) / height, 0.87, 1 - 0.6 / height)
    figure.set_layout_engine("constrained")
    looks, lines = dict(zip(about, cycle(_LOOKS), strict=False)), dict[str, Artist]()
    panels = figure.subplots(len(charts), sharex=True, squeeze=False)[:, 0]
    for axes, chart in zip(panels, charts, strict=True):
        for label, seeds in chart.shown.items():
            lines.setdefault(label, _draw_curve(axes, seeds, *looks[label]))
        runs = [run for seeds in chart.shown.values() for run in seeds]
        _set_up(axes, axes.yaxis, chart, (end for run in runs for end in (*run.low, *run.high)))
        _name_levels(axes, chart)
    panels[-1].set(xlabel=unit, xlim=(0, None))
    panels[-1].xaxis.set_major_formatter(EngFormatter())
    legend = {_plain(f"{label}  ({about[label]})"): line for label, line in lines.items()}
    if luck := _luck_of_the_deals(charts[0]):
        note = f"Bands over seeds leave out the luck of the deals: ±{100 * luck:.1f} points"
        legend[note] = Line2D([], [], linestyle="none")
    figure.legend(
        legend.values(), legend, loc="outside lower left", frameon=False, fontsize="small"
    )
    return figure


def draw_scores(charts: Sequence[Chart[Score]]) -> Figure:
    """A row for each label, with a dot for each seed."""
    columns = min(len(charts), _MOST_COLUMNS)
    rows, tallest = math.ceil(len(charts) / columns), max(len(chart.shown) for chart in charts)
    figure = Figure(figsize=(3 + 5 * columns, rows * (1.8 + 0.35 * tallest)), layout="constrained")
    for number, chart in enumerate(charts, start=1):
        axes, ends = figure.add_subplot(rows, columns, number), list[float]()
        for place, seeds in enumerate(chart.shown.values()):
            if seeds.low is not None and seeds.high is not None:
                axes.hlines(place, seeds.low, seeds.high, color="C0", linewidth=8, alpha=0.25)
                ends += [seeds.low, seeds.high]
            axes.plot(seeds.values, [place] * len(seeds.values), "o", color="grey", markersize=4)
            axes.plot(seeds.mean, place, "|", color="C0", markersize=16, markeredgewidth=2)
            ends += seeds.values
        axes.set_yticks(range(len(chart.shown)), map(_plain, chart.shown))
        axes.set_ylim(len(chart.shown) - 0.5, -0.5)
        _set_up(axes, axes.xaxis, chart, ends)
        for value in chart.marks.values():
            axes.axvline(value, **_MARK)
        if chart.marks:
            names = axes.secondary_xaxis("top", frame_on=False)
            names.set_xticks([*chart.marks.values()], map(_plain, chart.marks), fontsize="small")
            names.tick_params(which="both", length=0, labelcolor="0.25")
            names.xaxis.set_minor_formatter(NullFormatter())
    figure.supxlabel("Dots: seeds. Bar: their mean and its 95% interval.", fontsize="small")
    return figure


def _plain(text: str) -> str:
    """Users' text, which Matplotlib would read as mathematics between dollar signs."""
    return printable(text).replace("$", r"\$")


def _set_up(axes: Axes, axis: Axis, chart: Chart[Any], values: Iterable[float]) -> None:
    """Give a chart its title and grid, and the axis of its measure room for these values."""
    xy: Literal["x", "y"] = "x" if axis is axes.xaxis else "y"
    values = [*values, *chart.marks.values()]
    if chart.measure == NASH_CONV:
        above_zero = [value for value in values if value > _ROUNDING]
        low, high = min(above_zero, default=0.001) / 1.3, max(above_zero, default=0.001) * 1.3
        set_scale = getattr(axes, f"set_{xy}scale")
        if len(above_zero) < len(values):  # The axis runs straight from 0 to its first decade.
            first = 10 ** math.floor(math.log10(low))
            set_scale("symlog", linthresh=first, linscale=0.5)
            low = -first / 5
        else:
            set_scale("log")
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("{x:g}" if high < 4 * low else NullFormatter())
    else:
        margin = max(max(values) - min(values), 0.01) / 20
        low, high = min(values) - margin, max(values) + margin
        axes.locator_params(xy, nbins=6)
        axis.set_major_formatter(PercentFormatter(1))
    axes.set(title=_plain(chart.title), **{f"{xy}label": chart.measure, f"{xy}lim": (low, high)})
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _luck_of_the_deals(chart: Chart[Sequence[Evaluations]]) -> float:
    """Half the widest 95% interval of a last evaluation that no band shows."""
    banded = (run for seeds in chart.shown.values() if seeds[1:] for run in seeds)
    return max((float(run.high[-1] - run.low[-1]) / 2 for run in banded), default=0.0)


def _draw_curve(axes: Axes, seeds: Sequence[Evaluations], dashes: str, colour: str) -> Artist:
    at, middle, low, high = seeds[0].at, seeds[0].value, seeds[0].low, seeds[0].high
    if seeds[1:]:
        # Seeds are evaluated at slightly different points, and one may have stopped early.
        at = np.unique(np.concatenate([run.at for run in seeds]))
        start = max(run.at[0] for run in seeds)
        at = at[(at >= start) & (at <= max(start, min(run.at[-1] for run in seeds)))]
        # Interpolating the logarithms keeps a line straight on a log axis.
        values = np.exp([np.interp(at, run.at, np.log(run.value + 1e-12)) for run in seeds])
        middle, low, high = values.mean(axis=0), values.min(axis=0), values.max(axis=0)
        for run in seeds:
            axes.plot(run.at, run.value, color=colour, linewidth=0.5, alpha=0.4)
    axes.fill_between(at, low, high, color=colour, alpha=0.18, linewidth=0)
    marker = "" if seeds[1:] and len(at) > 1 else "."
    return axes.plot(at, middle, color=colour, linestyle=dashes, linewidth=2, marker=marker)[0]


def _name_levels(axes: Axes, chart: Chart[Any]) -> None:
    """The marks as level lines with their names at the right, moved up where two would overlap."""
    place, to_share = -1.0, axes.transScale + axes.transLimits
    for name, value in sorted(chart.marks.items(), key=lambda mark: mark[1]):
        place = max(to_share.transform((0, value))[1], 0, place + 1 / 20)
        axes.axhline(value, **_MARK)
        text = f"{_plain(name)} {value:{'.3g' if chart.measure == NASH_CONV else '.1%'}}"
        axes.text(1.01, place, text, transform=axes.transAxes, va="center", size="small", c="0.25")
