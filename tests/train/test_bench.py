import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import pytest
from specimens import REPOSITORY, SAMPLES

from sevens.agents import Mixture
from sevens.exact import nash_conv
from sevens.league import match
from sevens.support.tabular import Summary
from sevens.train import Settings
from sevens.train.experiments.benching import BenchResult
from sevens.train.experiments.tasks import SHIPPED, TASKS, baselines_of, read_task
from sevens.train.experiments.typesetting import as_latex, as_markdown

TASK = SAMPLES / "task-v1.toml"
DECK = {"suits": 2, "ranks": 5}
METHOD = """
algorithm = "playouts"
network = "lookup"
width = 4
games = 64
steps = 1_000_000_000
passes = 2
"""
FROZEN = {
    "contest": "60ebd8f1",
    "inference": "5ac216e5",
    "passing": "31056ab9",
    "exact-forced": "2f174167",
    "exact-passing": "ea31d41b",
    "exact-large": "970c1bb1",
}


@pytest.mark.slow
def test_a_settings_file_is_trained_as_the_task_says_and_an_agent_is_scored_as_it_is(sevens):
    Path("quick.toml").write_text(METHOD)
    Mixture({"smarty": 1, "blocker": 1}).save("mix.toml")
    line = ["bench", TASK, "mine=quick.toml", "mix.toml", "--seeds", 2, "--jobs", 1, "--out", "a"]
    result = json.loads(sevens(*line, "--json").out)
    assert result == json.loads(Path("a/bench.json").read_text())
    assert result.keys() == json.loads((SAMPLES / "bench-v1.json").read_text()).keys()
    rows = {row["name"]: row for row in result["rows"]}
    means = [row["nash_conv"]["mean"] for row in result["rows"]]
    assert means == sorted(means)

    mine, runs = rows["mine"], ["a/mine-seed-0", "a/mine-seed-1"]
    trained = Settings.from_toml(f"{runs[1]}/settings.toml")
    assert (trained.steps, trained.passes, trained.view, trained.seed) == (500, None, "history", 1)
    assert mine["nash_conv"]["values"] == [nash_conv(run, 3, **DECK).nash_conv for run in runs]
    assert mine["playouts"] > mine["steps"] >= 500 and mine["cpu_seconds"] > 0

    won = match(["mix.toml", "smarty", "smarty"], 300, seed=7, **DECK).players[0]
    score = {"values": [won.win_rate], "mean": won.win_rate, "low": won.low, "high": won.high}
    assert (rows["mix.toml"]["among"]["smarty"], rows["mix.toml"]["steps"]) == (score, None)

    written = Path(runs[0], "policy.safetensors").stat().st_mtime_ns
    said = sevens(*line).out
    assert Path(runs[0], "policy.safetensors").stat().st_mtime_ns == written
    for table in (said, Path("a/bench.md").read_text(), Path("a/bench.tex").read_text()):
        assert f"{mine['nash_conv']['mean']:.4f}" in table and "Floor: 0.2000 (random)" in table
    assert Path("a/bench.png").read_bytes().startswith(b"\x89PNG")


def test_runs_of_an_algorithm_that_has_changed_are_not_reused(sevens):
    code = "from sevens.train import Algorithm\nclass A(Algorithm):\n def update(self, *_): {}"
    line = ["bench", TASK, "a.py:A", "--seeds", 1, "--jobs", 1, "--out", "a"]
    Path("a.py").write_text(code.format("return 3"))
    assert "Mend the cause" in sevens(*line).err
    Path("a.py").write_text(code.format("return None"))
    assert "a.py:A is past the budget of 500 steps" in sevens(*line).out
    Path("a.py").write_text(code.format("return {}"))
    assert sevens(*line).refused("a.py:A has changed")
    assert sevens("bench", "contest", "--out", "a").refused("another task")


def test_the_baselines_stand_beside_an_agent_without_being_run(sevens):
    result = json.loads(sevens("bench", "exact-forced", "mine=smarty", "--json").out)
    rows = {row["name"]: row for row in result["rows"]}
    assert rows["mine"]["nash_conv"]["mean"] == pytest.approx(0.063636, abs=1e-6)
    assert all(len(rows[f"{name} (baseline)"]["runs"]) == 3 for name in ("ppo", "mmd", "playouts"))
    assert not list(Path().rglob("run.json"))


def test_an_agent_that_sees_more_than_the_task_allows_is_named(sevens):
    Path("task.toml").write_text("games = 8\ndeals = 0\n[settings]\nsteps = 1")
    said = sevens("bench", "task.toml", "swift", "champion-history").out
    assert "champion-history sees more" in said and "swift sees" not in said


@pytest.mark.parametrize("name", TASKS)
def test_a_task_is_frozen_and_its_baselines_and_the_manual_are_of_it(name):
    task = read_task(name)
    fixed = {
        key: asdict(task)[key] for key in ("revision", "measure", "games", "deals", "settings")
    }
    digest = hashlib.sha256(json.dumps(fixed, sort_keys=True).encode()).hexdigest()[:8]
    assert digest == FROZEN[name], "A task that changes needs a new revision, and new baselines."
    assert json.loads((SHIPPED / f"{name}.json").read_text())["task"].items() >= fixed.items()
    summary = BenchResult(task=task, rows=baselines_of(task)).summary()
    table = as_markdown(Summary(summary.rows, summary.notes[1:2]))
    assert "Floor" in table and "Best known" in table
    assert table in (REPOSITORY / "docs/benchmark.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "file", "words"),
    [
        ("contets", "", "Did you mean 'contest'"),
        ("contest gone.toml", "", "gone.toml"),
        ("contest a=smarty a=blocker", "", "label a is taken"),
        ("contest a.toml", 'init = "champion"', "as an agent"),
        ("contest a.toml", "widht = 8", "Did you mean 'width'"),
        ("contest fast --seeds 0", "", "--seeds"),
        ("passing champion", "", "cannot play under"),
        ("a.toml smarty", "version = 2", "Upgrade"),
        ("a.toml smarty", "deals = 0\n[settings]\nsteps = 1", "games"),
        ("a.toml smarty", "games = 8\ndeals = 0\n[settings]\nseconds = 1", "in steps"),
        ("a.toml", "games = 8\ndeals = 0\n[settings]\nsteps = 1", "no baselines"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_any_work(sevens, line, file, words):
    Path("a.toml").write_text(file)
    ran = sevens("bench", *line.split())
    assert ran.refused(words), ran
    assert not Path("runs").exists()


def test_a_label_stays_text_in_markdown_and_latex():
    summary = Summary([{"Method": "[a]|<b>_\\x\n50%", "Win rate": "1 ± 2"}])
    assert as_markdown(summary).splitlines()[2] == r"| \[a\]\|\<b\>\_\\x 50% | 1 ± 2 |"
    row = r"{[}a]\textbar{}\textless{}b\textgreater{}\_\textbackslash{}x 50\% & 1 $\pm$ 2 \\"
    assert row in as_latex(summary).splitlines()
