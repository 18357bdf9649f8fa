"""`sevens sweep`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..support.files import unused_path
from ..support.tabular import Cells, Summary
from .output import advice_on_ctrl_c, print_json
from .settings_flags import settings_from, with_settings_flags
from .summaries import show_summary

if TYPE_CHECKING:
    from ..train.experiments.sweeps import SweepResult


@with_settings_flags()
def command(
    *grid: str,
    out: Path | None = None,
    config: str | None = None,
    seeds: int = 3,
    jobs: int | None = None,
    final_games: int = 100_000,
    json: bool = False,
    **flags: Any,
) -> int:
    """Train a grid of settings on several seeds, and say which differ beyond luck.

    Parameters
    ----------
    grid
        Axes such as width=16,32. Lists go in a TOML array: 'players=[[4],[3,4,5]]'.
    out
        The sweep's folder; by default the next free runs/sweep. Give it again to go on.
    config
        A TOML file of the settings that all runs share, or a shipped one's name. Flags win over it.
    seeds
        Runs for each combination.
    jobs
        Runs at once; by default one a core.
    final_games
        Games that score each run, among the first of --eval-opponents.
    json
        Print the result as one JSON object.
    """
    base = settings_from(config, flags)
    from ..train.experiments.sweeps import parse_grid, sweep

    out = out or unused_path(Path("runs/sweep"))
    with advice_on_ctrl_c(out):
        result = sweep(
            base,
            parse_grid(grid),
            out,
            seeds=seeds,
            jobs=jobs,
            games=final_games,
            progress=lambda line: print(line, file=sys.stderr),
        )
    if json:
        print_json(asdict(result))
    else:
        show_summary(_summary(result, out))
    return 1 if result.failed else 0


def _summary(result: "SweepResult", out: Path) -> Summary:
    from ..league.wording import percent_range

    rows: list[Cells] = []
    for place, cell in enumerate(result.cells):
        low, high = cell.low, cell.high
        interval = "unknown" if low is None or high is None else percent_range(low, high)
        verdict = "worse" if cell.worse_than_best else "cannot tell"
        rows.append(
            {
                "Settings": cell.settings,
                "Win rate": f"{cell.mean:.2%}",
                "95% interval": interval,
                "Seeds": " ".join(f"{100 * rate:.2f}" for rate in cell.win_rates),
                "Beside the best": verdict if place else "",
            }
        )
    notes = [
        f"Each played {result.games:,} shared games among {result.rival}, "
        f"at a table of {result.players}.",
        "Intervals allow for the luck of both the seeds and the deals.",
        *(f"{label} is left out: a run stopped." for label in result.failed),
        f"On fresh deals the first row wins {result.best_on_fresh_deals:.2%}.",
        f"The plot is {out / 'sweep.png'}.",
    ]
    if (curves := out / "curves.png").exists():
        notes.append(f"The learning curves are in {curves}.")
    return Summary(rows, notes)
