"""`plot`. It imports on use, so that `sevens --help` loads neither Matplotlib nor NumPy."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...agents.loading import AgentLike


def plot(
    runs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str] | None = None,
    *,
    by: str = "steps",
    among: str | None = None,
    references: Sequence[AgentLike] | None = None,
) -> Figure:
    """Draw the learning curves of runs together, and return the Matplotlib figure.

    Each of `runs` is a run's folder or a sweep's, with `label=` before it if you like. Runs that
    differ only in their seed make one curve. `out` is a .png, .svg or .pdf file. `by` is `steps`
    or `seconds`. `among` names one of the runs' `eval_opponents`, by default the first.
    Runs that logged their exact NashConv get a second panel for it.

    `references` are agents whose win rates are marked beside par: by default the best heuristic
    and the champion of the runs' rules. Each is measured now, on the runs' evaluation deals, unless
    their opponent is someone's code: no code that a run names is ever run.
    """
    from .curves import curves_figure
    from .groups import find_runs
    from .saving import check_file, save

    if out is not None:
        check_file(Path(out))
    found = find_runs([runs] if isinstance(runs, str | os.PathLike) else runs)
    figure = curves_figure(found, by, [among] if among else found[0].rivals[:1], references)
    if out is not None:
        save(figure, Path(out))
    return figure
