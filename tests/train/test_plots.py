import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sevens.league import match
from sevens.train import Settings, plot
from sevens.train.evaluation import WATCHING_SEED
from sevens.train.runs.folder import RunFolder
from sevens.train.runs.progress_table import ProgressTable

STORED_RUN = Path(__file__).parents[1] / "pins/stored/run"


def logged(path, rates, *, every=1000, rival="smarty", **settings):
    """A run's folder, with an evaluation of each of these win rates."""
    folder = RunFolder(path)
    folder.create(replace(Settings(eval_opponents=(rival,)), **settings))
    table = ProgressTable(folder.progress, 0)
    for index, rate in enumerate(rates):
        parts = {"win_rate": rate, "low": rate - 0.01, "high": rate + 0.01}
        numbers = {f"eval/{rival}/{part}": value for part, value in parts.items()}
        table.add(index * every, numbers | {"time/seconds": 2.0 * index})
    return path


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def curves(figure):
    return [line.get_xydata() for line in figure.axes[0].lines if line.get_linewidth() == 2]


def band_at(figure, band, x):
    outline = figure.axes[0].collections[band].get_paths()[0].vertices
    return sorted(set(outline[outline[:, 0] == x, 1]))


def test_seeds_make_one_curve_whose_band_covers_them_while_all_last(tmp_path):
    logged(tmp_path / "sweep/a0", [0.1, 0.20, 0.30, 0.32], width=8, seed=0)
    logged(tmp_path / "sweep/a1", [0.1, 0.18, 0.26], width=8, seed=1)
    alone = logged(tmp_path / "alone", [0.1, 0.25], width=16)
    figure = plot([tmp_path / "sweep", f"_$x$={alone}"], references=[])
    assert legend(figure) == [
        "width=8  (mean of 2 seeds; band: lowest to highest seed)",
        r"_\$x\$  (one run; band: 95% interval of each evaluation)",
        "Bands over seeds leave out the luck of the deals: ±1.0 points",
    ]
    np.testing.assert_allclose(curves(figure)[0], [[1000, 0.19], [2000, 0.28]])
    assert band_at(figure, 0, 2000) == pytest.approx([0.26, 0.30])
    assert band_at(figure, 1, 1000) == pytest.approx([0.24, 0.26])
    by_seconds = plot(alone, by="seconds", references=[])
    np.testing.assert_allclose(curves(by_seconds)[0], [[2, 0.25]])


def test_a_copy_of_a_run_is_not_another_seed(tmp_path):
    runs = [logged(tmp_path / name, [0.1, 0.2]) for name in "ab"]
    assert len(curves(plot([*runs, runs[0]], references=[]))) == 2


def test_par_and_references_are_marked_on_the_deals_of_the_runs(tmp_path):
    run = logged(
        tmp_path / "run", [0.1, 0.2], rival="random", players=(5,), passes=2, eval_games=500
    )
    rate = match(["miser"] + ["random"] * 4, 500, seed=WATCHING_SEED, passes=2).players[0].win_rate
    marks = [text.get_text() for text in plot(run).axes[0].texts]
    assert marks == ["par 20.0%", f"miser {rate:.1%}"]


def test_a_rival_that_is_gone_costs_only_the_references(tmp_path):
    run = logged(tmp_path / "run", [0.1, 0.2], rival="gone/bot", passes=1)
    with pytest.warns(UserWarning, match="No reference agents"):
        assert len(curves(plot(run))) == 1


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_a_stored_run_is_drawn_unchanged_and_only_a_plot_is_replaced(sevens, name, start):
    shutil.copytree(STORED_RUN, "run")
    before = {file: file.read_bytes() for file in Path("run").glob("*.*")}
    for _ in range(2):
        assert sevens("plot", "run", "--out", name, "--references", "none").status == 0
    assert Path(name).read_bytes().startswith(start)
    assert before == {file: file.read_bytes() for file in Path("run").glob("*.*")}
    for edited in (Path(name).read_bytes() + b"<!-- a note -->", start + b"by sevens plot ", start):
        Path(name).write_bytes(edited)
        assert sevens("plot", "run", "--out", name).refused("exists", "--out")
        assert Path(name).read_bytes() == edited


def test_files_are_fit_for_a_paper_and_a_missing_letter_is_one_plain_warning(tmp_path):
    run = logged(tmp_path / "run", [0.1, 0.2])
    for kind in ("pdf", "svg"):
        plot(run, tmp_path / f"a.{kind}", references=[])
    with pytest.warns(UserWarning, match="The font lacks") as raised:
        plot(f"七並べ={run}", tmp_path / "a.png", references=[])
    assert len(raised) == 1
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()
    assert ">Win rate</text>" in (tmp_path / "a.svg").read_text()
    Image.open(tmp_path / "a.png").verify()


def test_curves_are_named_within_their_sweep_or_after_their_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = {"games": 8, "epochs": 2, "layers": 3, "gamma": 0.9}
    for seed, name in enumerate("ab"):
        logged(Path(name), [0.1, 0.2], seed=seed, **other)
        for width in (4, 8):
            logged(Path(f"sweep/{width}{name}"), [0.1, 0.2], seed=seed, width=width)
    labels = legend(plot(["sweep", "a", "b"], references=[]))
    assert [label.split("  ")[0] for label in labels[:3]] == ["width=4", "width=8", "a, b"]


def test_a_seed_that_has_hardly_begun_is_left_out_aloud(tmp_path):
    runs = [logged(tmp_path / "a", [0.1]), logged(tmp_path / "b", [0.1, 0.2, 0.3], seed=1)]
    with pytest.warns(UserWarning, match="a is left out"):
        figure = plot(runs, references=[])
    assert "one run" in legend(figure)[0]
    np.testing.assert_allclose(curves(figure)[0], [[1000, 0.2], [2000, 0.3]])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "at least one"),
        ("gone", "no folder gone"),
        ("empty", "no progress.csv"),
        ("four --out a.gif", ".svg"),
        ("four three", "table of 3"),
        ("four --among random", "no evaluations among random"),
        ("four --references par=blocker", "another label"),
        ("a=four b=four", "named twice"),
        ("four --references champoin", "Did you mean"),
    ],
)
def test_what_cannot_be_drawn_is_refused_in_one_line(sevens, line, words):
    logged(Path("four"), [0.1, 0.2])
    logged(Path("three"), [0.1, 0.2], players=(3,))
    Path("empty").mkdir()
    ran = sevens("plot", *line.split())
    assert ran.refused(words), ran
    assert not Path("runs").exists()
