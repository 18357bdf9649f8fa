"""The pictures of a run and of a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from ..support.files import atomic_writer
from .progress_table import ProgressTable


def draw_curve(table: ProgressTable, rivals: Sequence[str], players: int, out: Path) -> None:
    """Win rate by step among each rival: the whole run, and beside it all but step 0."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"Win rate at a table of {players}, with 95% intervals")
    whole, close_up = figure.subplots(1, 2)
    for rival in rivals:
        keys = ["step", *(f"eval/{rival}/{part}" for part in ("win_rate", "low", "high"))]
        rows = table.series(*keys)
        for axes, points in ((whole, rows), (close_up, rows[1:])):
            steps, rates, low, high = np.reshape(points, (-1, 4)).T
            axes.plot(steps, rates, marker="o", markersize=3, label=f"among {_plain(rival)}")
            axes.fill_between(steps, low, high, alpha=0.2)
    for axes, title in ((whole, "The whole run"), (close_up, "After step 0")):
        axes.axhline(1 / players, color="grey", linestyle="--", linewidth=1, label="par")
        axes.set(xlabel="decisions", title=title)
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _tidy(axes)
    whole.legend(frameon=False, loc="lower right")
    _save(figure, out)


def draw_sweep(
    cells: Mapping[str, tuple[Sequence[float], float | None, float | None]], title: str, out: Path
) -> None:
    """For each labelled cell: its seeds' win rates, their mean, and that mean's interval."""
    figure = Figure(figsize=(9, 1.6 + 0.4 * len(cells)), layout="constrained")
    axes = figure.subplots()
    for place, (rates, low, high) in enumerate(cells.values()):
        if low is not None and high is not None:
            axes.hlines(place, low, high, color="C0", linewidth=6, alpha=0.25)
        axes.plot(rates, [place] * len(rates), "o", color="grey", markersize=4)
        axes.plot(np.mean(rates), place, "|", color="C0", markersize=16, markeredgewidth=2)
    axes.set_yticks(range(len(cells)), [_plain(label) for label in cells])
    axes.set(ylim=(len(cells) - 0.5, -0.5), title=_plain(title))
    axes.set_xlabel("dots: seeds; bar: their mean and its 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _tidy(axes)
    _save(figure, out)


def _plain(text: str) -> str:
    """Users' text, which Matplotlib would read as mathematics between dollar signs."""
    return text.replace("$", r"\$")


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _save(figure: Figure, out: Path) -> None:
    with atomic_writer(out) as file:
        figure.savefig(file, format="png", dpi=120)
