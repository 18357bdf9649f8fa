"""`sevens plot`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ..support.writing import unused_path


def command(
    *runs: str,
    out: Path | None = None,
    by: Literal["steps", "seconds"] = "steps",
    among: str | None = None,
    references: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
) -> None:
    """Draw the learning curves of runs or a sweep together, with seeds as bands.

    Parameters
    ----------
    runs
        Folders of runs or of sweeps. Write label=FOLDER to name a curve.
    out
        A .png, .svg or .pdf file; by default, a new one under runs/.
    by
        What the horizontal axis counts.
    among
        Which of the runs' --eval-opponents to show; by default, the first.
    references
        Agents whose win rates are marked, or none; by default, the best heuristic and the
        champion of the runs' rules.
    """
    from ..train import plot

    out = out or unused_path(Path("runs", "curves.png"))
    marked = [] if references == ["none"] else references
    plot(runs, out, by=by, among=among, references=marked)
    print(f"The plot is {out}.")
