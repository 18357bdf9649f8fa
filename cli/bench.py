"""`sevens bench`."""

from pathlib import Path

from ..support.writing import unused_path
from .output import advice_on_ctrl_c, console
from .summaries import show_result


def command(
    task: str,
    /,
    *methods: str,
    seeds: int = 3,
    out: Path | None = None,
    jobs: int | None = None,
    json: bool = False,
) -> int:
    """Score methods on a fixed task, in one table beside the shipped baselines.

    Parameters
    ----------
    task
        contest, inference, passing, exact-forced, exact-passing, exact-large, or a task's file.
    methods
        Settings files or algorithms (file.py:Class), which are trained on the task, and agents,
        which are scored as they are. Write label=METHOD to name a row.
    seeds
        Runs for each settings file.
    out
        The folder of the runs, tables and figure; by default the next free runs/bench. Give it
        again to go on.
    jobs
        Runs at once; by default one a core. With 1, they train in this process.
    json
        Print the result as one JSON object.
    """
    from ..train.experiments.benching import bench
    from ..train.experiments.tasks import baselines_of, read_task

    chosen, out = read_task(task), out or unused_path(Path("runs/bench"))
    with advice_on_ctrl_c(out):
        result = bench(
            chosen,
            methods,
            out,
            seeds=seeds,
            jobs=jobs,
            baselines=baselines_of(chosen),
            report=console(stderr=True).out,
        )
    show_result(result, json=json)
    if not json:
        print(f"{out} has the figure, bench.png, and the table as bench.md, .tex and .json.")
    return 1 if result.failed else 0
