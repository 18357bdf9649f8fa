"""`sevens sweep`."""

from pathlib import Path
from typing import Any

from ..support.reading import exists
from ..support.writing import unused_path
from ..train.settings import Settings, names_settings, stated, with_defaults
from .output import advice_on_ctrl_c, console
from .settings_flags import settings_from, with_settings_flags
from .summaries import show_result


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
        Axes such as width=16,32, and settings files, of which each makes rows of its own. Lists go
        in a TOML array: 'players=[[4],[3,4,5]]'.
    out
        The sweep's folder; by default the next free runs/sweep. Give it again to go on.
    config
        A TOML file of the settings that all runs share, or a shipped one's name. Flags win over it.
    seeds
        Runs for each combination.
    jobs
        Runs at once; by default one a core. With 1, they train in this process.
    final_games
        Games that score each run, among each of --eval-opponents.
    json
        Print the result as one JSON object.
    """
    files = [word for word in grid if exists(word) or ("=" not in word and names_settings(word))]
    shared = stated(Settings.from_toml(config)) if config and files else {}
    bases = {file: with_defaults(settings_from(file, flags), shared) for file in files}
    bases = bases or {"": settings_from(config, flags)}
    from ..train.experiments.sweeps import parse_grid, sweep

    out = out or unused_path(Path("runs/sweep"))
    with advice_on_ctrl_c(out):
        result = sweep(
            bases,
            parse_grid([word for word in grid if word not in files]),
            out,
            seeds=seeds,
            jobs=jobs,
            games=final_games,
            report=console(stderr=True).out,
        )
    show_result(result, json=json)
    if not json:
        print(f"The plot is {out / 'sweep.png'}.")
        if (curves := out / "curves.png").exists():
            print(f"The learning curves are in {curves}.")
    return 1 if result.failed else 0
