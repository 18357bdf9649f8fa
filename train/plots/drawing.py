"""Drawing learning curves with Matplotlib, and saving the figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from numpy.typing import NDArray

from ...support.errors import UserError
from ...support.files import atomic_writer, read_limited
from ...support.limits import NETWORK_BYTES
from ...support.spelling import option
from .style import plain, tidy

# A file that holds this was made here, so it can be made again and may be replaced.
_SIGNATURE = "sevens plot"
# Each format, and the field of its metadata that names the maker.
_MAKER_FIELDS = {"png": "Software", "svg": "Creator", "pdf": "Creator"}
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
    figure.legend(lines, labels, loc="outside lower left", frameon=False, fontsize="small")
    return figure


def _draw_curve(axes: Axes, seeds: Sequence[Evaluations], colour: str, dashes: str) -> Artist:
    at, middle, low, high = seeds[0].at, seeds[0].win_rate, seeds[0].low, seeds[0].high
    if seeds[1:]:
        # Seeds are evaluated at slightly different points, and one may have stopped early.
        at = np.unique(np.concatenate([run.at for run in seeds]))
        at = at[(at >= max(run.at[0] for run in seeds)) & (at <= min(run.at[-1] for run in seeds))]
        rates = np.array([np.interp(at, run.at, run.win_rate) for run in seeds])
        middle, low, high = rates.mean(axis=0), rates.min(axis=0), rates.max(axis=0)
        for run in seeds:
            axes.plot(run.at, run.win_rate, color=colour, linewidth=0.5, alpha=0.4)
    axes.fill_between(at, low, high, color=colour, alpha=0.18, linewidth=0)
    marker = "" if seeds[1:] else "."
    return axes.plot(at, middle, color=colour, linestyle=dashes, linewidth=2, marker=marker)[0]


def _rates_in_view(runs: Sequence[Evaluations], marks: Mapping[str, float]) -> tuple[float, float]:
    """All but the untrained policies, which lie so far below that they would flatten the rest."""
    rates = list(marks.values())
    for run in runs:
        trained = slice(1 if len(run.at) > 1 else 0, None)
        rates += [*run.low[trained], *run.high[trained]]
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


def check_file(out: Path) -> None:
    """Refuse a format that is not offered, and a file that is someone's work."""
    if _format(out) not in _MAKER_FIELDS:
        raise UserError(f"{out} must end in .png, .svg or .pdf. Choose another {option('out')}.")
    if out.exists() and not (
        out.is_file() and _SIGNATURE.encode() in read_limited(out, NETWORK_BYTES)
    ):
        raise UserError(f"{out} exists and is not such a plot. Choose another {option('out')}.")


def save(figure: Figure, out: Path) -> None:
    """Write a figure in the format that the file's name ends in."""
    metadata = {_MAKER_FIELDS[_format(out)]: _SIGNATURE}
    with atomic_writer(out) as file:
        # The tight box makes room for a label that is wider than the chart.
        figure.savefig(file, format=_format(out), dpi=150, metadata=metadata, bbox_inches="tight")


def _format(out: Path) -> str:
    return out.suffix[1:].lower()
