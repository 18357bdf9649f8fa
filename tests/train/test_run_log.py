"""A run's log, its table, and the rows of runs from before there was a log."""

import csv
import errno
import io
import os
import shutil

import pytest
from specimens import SAMPLES

from sevens.rules import UserError
from sevens.train import resume, train
from sevens.train.runs.events import EventFile
from sevens.train.runs.folder import RunFolder
from sevens.train.runs.rows import as_csv, series


def saved(text, delimiter=",", decimal=".", thousands="", encoding="utf-8", line_end="\r\n"):
    """A table as a spreadsheet saves it."""
    columns, *lines = csv.reader(text.splitlines())
    marks = str.maketrans({",": thousands, ".": decimal})
    cells = [[(f"{int(c):,}" if c.isdecimal() else c).translate(marks) for c in x] for x in lines]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=line_end).writerows([columns, *cells])
    return out.getvalue().encode(encoding)


LOCALES = {
    "BOM": {"encoding": "utf-8-sig"},
    "CR": {"line_end": "\r"},
    "thousands": {"thousands": ","},
    "German": {"delimiter": ";", "decimal": ",", "thousands": ".", "encoding": "cp1252"},
    "French": {"delimiter": ";", "decimal": ",", "thousands": "\xa0", "encoding": "cp1252"},
    "Swiss": {"delimiter": ";", "thousands": "'"},
    "quoted commas": {"decimal": ",", "thousands": "."},
    "Unicode text": {"delimiter": "\t", "encoding": "utf-16"},
}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("locale", LOCALES)
def test_an_old_runs_rows_survive_a_spreadsheet_and_its_file_is_kept(tmp_path, version, locale):
    folder = RunFolder(shutil.copytree(SAMPLES / f"run-v{version}", tmp_path / "run"))
    text, rows = folder.progress.read_text(), folder.read_log()
    assert as_csv(rows).splitlines() == text.splitlines()
    folder.progress.write_bytes(edited := saved(text, **LOCALES[locale]))
    assert folder.read_log() == rows and not folder.log.exists()
    with pytest.warns(UserWarning, match="kept as progress-kept.csv"):
        resume(folder.path, steps=1300)
    assert folder.read_log()[:-1] == rows
    assert (folder.path / "progress-kept.csv").read_bytes() == edited


@pytest.mark.parametrize(
    "table",
    [
        b'step,x\r\n0,0.5\r\n"1,234,567",0.123457\r\n"2,345,678",0.75\r\n',
        b"step,x\r\n0,0.5\r\n1.23E+06,0.1\r\n",
        b"step,x\r\n1234567,0.1\r\n",
        b"PK\x03\x04 a workbook",
    ],
    ids=["thousands", "rounded", "cut", "no table"],
)
def test_tensorboard_is_believed_over_an_old_runs_table(tmp_path, table):
    folder, truth = RunFolder(tmp_path), {0: 0.5, 1_234_567: 0.1234567, 2_345_678: 0.75}
    events = EventFile(folder.tensorboard, 0)
    for step, value in truth.items():
        events.add(step, {"x": value})
    events.close()
    folder.progress.write_bytes(table)
    assert dict(series(folder.read_log(), "step", "x")) == pytest.approx(truth, rel=1e-5)


def test_the_table_is_never_read_and_an_edited_one_is_never_lost(tiny, tmp_path):
    folder = RunFolder(tmp_path)
    train(tiny.changed({"steps": 1000}), tmp_path)
    rows = folder.read_log()
    folder.progress.write_text("my notes")
    with pytest.warns(UserWarning, match="kept as"):
        resume(tmp_path, steps=2000)
    assert folder.read_log()[: len(rows)] == rows
    assert folder.progress.read_bytes().decode() == as_csv(folder.read_log())
    assert (tmp_path / "progress-kept.csv").read_text() == "my notes"
    folder.log.write_text("step,x\n" + folder.log.read_text())
    with pytest.raises(UserError, match="line 1, is damaged"):
        resume(tmp_path, steps=3000)


def test_notes_in_a_runs_settings_and_a_policy_put_in_its_place_are_kept(tmp_path):
    run = shutil.copytree(SAMPLES / "run-v2", tmp_path / "run")
    noted = "# Worse than the last.\n" + (run / "settings.toml").read_text()
    (run / "settings.toml").write_text(noted)
    tuned = shutil.copy(
        SAMPLES / "policy-v1/mlp.safetensors", run / "policy.safetensors"
    ).read_bytes()
    with pytest.warns(UserWarning, match="kept as (settings|policy)-kept"):
        resume(run, steps=1300)
    assert (run / "settings-kept.toml").read_text() == noted
    assert (run / "policy-kept.safetensors").read_bytes() == tuned


def test_a_locked_table_ends_no_run_and_catches_up(tiny, tmp_path, monkeypatch):
    """Windows refuses to replace a file that a spreadsheet has open."""

    def refuse(source, target, replace=os.replace):
        if str(target).endswith("progress.csv") and target.exists():
            raise PermissionError(errno.EACCES, "Permission denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    with pytest.warns(UserWarning, match="locked") as warned:
        train(tiny.changed({"checkpoint_seconds": 0}), tmp_path)
    monkeypatch.undo()
    resume(tmp_path)
    (table,) = tmp_path.glob("*.csv")
    assert len(warned) == 1
    assert table.read_bytes().decode() == as_csv(RunFolder(tmp_path).read_log())


def test_playouts_are_logged_beside_steps(tiny, tmp_path):
    for advantages, least in {"gae": 0, "paired": 2}.items():
        train(tiny.changed({"advantages": advantages, "steps": 1000}), tmp_path / advantages)
        last = RunFolder(tmp_path / advantages).read_log()[-1]
        assert least <= last["rollout/playouts"] / last["step"] <= 3 * least


def test_reading_a_run_imports_no_code_and_writes_nothing(tiny, tmp_path):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    names = ("algorithm", "network", "reward", "opponents", "eval_opponents")
    settings = tiny.changed(dict.fromkeys(names, f"{tmp_path}/trap.py:Trap") | {"tau": 0.5})
    (folder := RunFolder(tmp_path / "run")).create(settings)
    folder.about.unlink()
    files = sorted(tmp_path.rglob("*"))
    assert (folder.read_settings(), folder.read_log()) == (settings, [])
    assert sorted(tmp_path.rglob("*")) == files
