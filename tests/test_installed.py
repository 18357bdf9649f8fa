"""The package works outside the checkout, and the demo runs from start to end."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from specimens import REPOSITORY


def run(*command, cwd, **environment):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.mark.needs("git")
@pytest.mark.slow
def test_a_wheel_holds_every_file_and_trains_matches_and_exports(tmp_path):
    tracked = run("git", "ls-files", cwd=REPOSITORY).splitlines()
    for name in tracked:
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, tmp_path / "source" / name)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "source", cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("source/dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        shipped = {name.removeprefix("sevens/") for name in wheel.namelist()}
    packages = {name.split("/")[0] for name in tracked if name.endswith("/__init__.py")}
    assert {name for name in tracked if name.split("/")[0] in packages} <= shipped

    def sevens(line):
        # -S leaves out the editable install, so only the wheel can supply `sevens`.
        path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
        command = [sys.executable, "-S", "-m", "sevens", *line.split()]
        return run(*command, cwd=tmp_path, PYTHONPATH=path)

    sevens("train --out run --steps 1000 --games 64 --eval-games 40")
    assert json.loads(sevens("match run champion smarty --games 30 --json"))["games"] == 30
    sevens("export run --lang cpp --out entry")
    assert (tmp_path / "entry/bot.cpp").exists()


@pytest.mark.needs("g++")
@pytest.mark.slow
def test_the_demo_runs_beside_an_earlier_one(tmp_path):
    (tmp_path / "runs/demo-1").mkdir(parents=True)
    said = run(sys.executable, REPOSITORY / "examples/demo.py", 1, cwd=tmp_path)
    assert "runs/demo-2/entry/entry.zip" in said
    assert (tmp_path / "runs/demo-2/entry/entry.zip").exists()
    assert not list((tmp_path / "runs/demo-1").iterdir())
