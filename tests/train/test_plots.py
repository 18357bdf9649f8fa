import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sevens.league import match
from sevens.train import Settings, plot
from sevens.train.evaluation import WATCHING_SEED
from sevens.train.plots.charts import NASH_CONV, Chart, Score
from sevens.train.plots.drawing import draw_scores
from sevens.train.plots.run_curve import draw_run
from sevens.train.runs.folder import RunFolder
from sevens.train.runs.rows import as_lines

STORED_RUN = Path(__file__).parents[1] / "pins/stored/run"


def logged(path, rates, *, every=1000, rival="smarty", more=lambda index: {}, **settings):
    """A run's folder, with an evaluation of each of these win rates."""
    folder = RunFolder(path)
    folder.create(replace(Settings(eval_opponents=(rival,)), **settings))
    rows = []
    for index, rate in enumerate(rates):
        parts = {"win_rate": rate, "low": rate - 0.01, "high": rate + 0.01}
        numbers = {f"eval/{rival}/{part}": value for part, value in parts.items()}
        rows.append(numbers | {"step": index * every, "time/seconds": 2.0 * index} | more(index))
    folder.log.write_text(as_lines(rows))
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
        "width=8  (greedy; mean of 2 seeds; band: lowest to highest)",
        r"_\$x\$  (greedy; one run; band: 95% interval)",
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
    assert marks[:2] == ["par 20.0%", f"miser {rate:.1%}"]


@pytest.mark.parametrize(
    "rival",
    ["bot.py:play", "search,base=bot.py:play", "swift,network=bot.py:Net", "smarty=bot.py:play"],
)
def test_no_code_that_a_run_names_is_imported(sevens, rival):
    Path("bot.py").write_text("open('imported', 'w')")
    named = {"network": "bot.py:Net", "reward": "bot.py:pay", "eval_opponents": (rival,)}
    logged(Path("run"), [0.1, 0.2], rival="smarty" if "smarty" in rival else rival, **named)
    assert [text.get_text() for text in plot("run").axes[0].texts] == ["par 25.0%"]
    assert sevens("plot", "run", "--references", "blocker").refused("runs no code", "--references")
    assert not Path("imported").exists()


def test_curves_by_step_say_that_playouts_are_left_out(tmp_path):
    run = logged(tmp_path / "run", [0.1, 0.2], more=lambda i: {"rollout/playouts": 2500 * i})
    by_step, by_second = (plot(run, by=by, references=[]) for by in ("steps", "seconds"))
    assert "not counting the playouts" in by_step.axes[0].get_xlabel()
    assert "2.5 playouts a step" in legend(by_step)[0]
    assert "playouts" not in by_second.axes[0].get_xlabel() + legend(by_second)[0]


def test_a_runs_picture_that_was_edited_is_kept(tmp_path):
    folder = RunFolder(logged(tmp_path, [0.1, 0.2]))
    draw_run(folder)
    draw_run(folder)
    folder.curve.write_bytes(b"with my arrows")
    with pytest.warns(UserWarning, match="kept"):
        draw_run(folder)
    assert [file.read_bytes() for file in tmp_path.glob("curve-*")] == [b"with my arrows"]
    Image.open(folder.curve).verify()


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
    for edited in (Path(name).read_bytes() + b"<!-- a note -->", start):
        Path(name).write_bytes(edited)
        assert sevens("plot", "run", "--out", name).refused("edited", "--out")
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


def test_a_seed_that_has_hardly_begun_is_left_out(tmp_path):
    runs = [logged(tmp_path / "a", [0.1]), logged(tmp_path / "b", [0.1, 0.2, 0.3], seed=1)]
    figure = plot(runs, references=[])
    assert "one run" in legend(figure)[0]
    np.testing.assert_allclose(curves(figure)[0], [[1000, 0.2], [2000, 0.3]])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "at least one"),
        ("gone", "no folder gone"),
        ("empty", "holds no run"),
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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[0.0], [0.0, 0.03], [1e-17, 0.002]])
def test_a_nash_conv_of_zero_is_on_the_axis(values):
    rows = {str(value): Score([value], value, value, value) for value in values}
    (axes,) = draw_scores([Chart("", NASH_CONV, rows, {})]).axes
    low, high = axes.get_xlim()
    assert low < 0 < high and max(values) < high and 0 in axes.get_xticks()
