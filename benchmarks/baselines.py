"""Make the baselines of `sevens bench` again, with the manual's table and figure.

python benchmarks/baselines.py [TASK...]        train and score them; about 25 minutes on one core
python benchmarks/baselines.py tune [TASK...]   choose their settings; about 8 minutes

Run it from the repository's root. The runs go to runs/baselines, and finished ones are kept.
"""

import json
import re
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import tomli_w
import torch

from sevens.train import Settings
from sevens.train.experiments.benching import BenchResult, bench
from sevens.train.experiments.sweeps import parse_grid, sweep
from sevens.train.experiments.tasks import SHIPPED, TASKS, baselines_of, read_task
from sevens.train.experiments.typesetting import as_markdown
from sevens.train.plots.drawing import draw_scores
from sevens.train.settings import rules_of

RUNS, FILES, PAGE = Path("runs/baselines"), Path("benchmarks/baselines"), Path("docs/benchmark.md")
# Each method gets four trials: two step sizes, times two weights of its regulariser.
GRIDS = {
    "ppo": ["learning_rate=0.002,0.006", "ent_coef=0.03,0.12"],
    "mmd": ["learning_rate=0.002,0.006", "tau=0.03,0.12"],
    "playouts": ["learning_rate=0.01,0.03", "ent_coef=0.05,0.2"],
}
TRIAL_STEPS = 125_000
# One evaluation of the large game takes longer than a trial, so it gets the small one's choice.
TUNED_ON = {"exact-large": "exact-passing"}


def tune(name: str, method: str) -> None:
    """Put the best trial's values in a method's file. Trials have their own seed and deals."""
    task, file = read_task(TUNED_ON.get(name, name)), FILES / name / f"{method}.toml"
    short = {"steps": TRIAL_STEPS, "seed": 100, "evaluations": 1}
    base = task.fixing(Settings.from_toml(file)).changed(short)
    base = base.changed({"eval_opponents": base.eval_opponents[:1]})
    grid, out = parse_grid(GRIDS[method]), RUNS / "tuning" / task.name / method
    if not (out / "sweep.json").exists():
        sweep({"": base}, grid, out, seeds=1, jobs=1, games=task.games // 2, report=print)
    best = json.loads((out / "sweep.json").read_text())["cells"][0]["settings"]
    chosen = {setting: values[0] for setting, values in parse_grid(best.split()).items()}
    file.write_text(tomli_w.dumps(tomllib.loads(file.read_text()) | chosen))


def train(name: str) -> None:
    """Score a task's three methods and a heuristic, and ship the result."""
    task, out = read_task(name), RUNS / name
    methods = [f"{method}={FILES / name / method}.toml" for method in GRIDS]
    methods.append("miser" if rules_of(task.table).passes else "blocker")
    result = bench(task, methods, out, seeds=3, jobs=1, baselines=[], report=print)
    if result.failed:
        sys.exit(f"A run of {result.failed[0]} stopped.")
    stored = result.to_json()
    del stored["task"]["floor"], stored["task"]["best_known"]  # The task's file keeps them current.
    (SHIPPED / f"{name}.json").write_text(json.dumps(stored, indent=2) + "\n")


def publish() -> None:
    """Put the shipped rows in the manual."""
    results = [BenchResult(task=task, rows=baselines_of(task)) for task in map(read_task, TASKS)]
    tables = ""
    for result in results:
        summary = result.summary()
        tables += f"### {result.task.name}\n\n"
        tables += as_markdown(replace(summary, notes=summary.notes[1:2])) + "\n"
    page = re.sub(r"(?s)### contest\n.*?(?=^## )", lambda _: tables, PAGE.read_text(), flags=re.M)
    PAGE.write_text(page)
    figure = draw_scores([result.chart() for result in results])
    figure.savefig(PAGE.with_suffix(".png"), dpi=100, bbox_inches="tight")


if __name__ == "__main__":
    torch.set_num_threads(1)
    tuning = sys.argv[1:2] == ["tune"]
    for task_name in sys.argv[1 + tuning :] or TASKS:
        if tuning:
            for method_name in GRIDS:
                tune(task_name, method_name)
        else:
            train(task_name)
    if not tuning:
        publish()
