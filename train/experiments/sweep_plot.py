"""The picture of a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...support.files import atomic_writer
from ..plots.style import plain, tidy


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
    axes.set_yticks(range(len(cells)), [plain(label) for label in cells])
    axes.set(ylim=(len(cells) - 0.5, -0.5), title=plain(title))
    axes.set_xlabel("dots: seeds; bar: their mean and its 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    tidy(axes)
    with atomic_writer(out) as file:
        figure.savefig(file, format="png", dpi=120)
