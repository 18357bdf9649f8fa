"""`make` refuses a Python that cannot work, and says what it is about to download."""

import os
import shutil
import subprocess
import sys

import pytest
from specimens import REPOSITORY

pytestmark = pytest.mark.needs("make", "sh")

# A Python that claims a version, notes what pip is asked, and has no torch.
PYTHON = """#!{real} -S
import pathlib, platform, runpy, sys
sys.version_info = type("Version", (tuple,), dict(major=3, minor={minor}))((3, {minor}))
sys.prefix = str(pathlib.Path(__file__).parents[1])
platform.system, platform.machine = lambda: {system!r}, lambda: "x86_64"
sys.argv.pop(0)
if sys.argv[0] == "-c":
    exec(sys.argv[1])
elif sys.argv[0].endswith("check_python.py"):
    runpy.run_path(sys.argv[0])
else:
    print(*sys.argv, file=open("asked", "a"))
    sys.exit("show" in sys.argv)
"""


@pytest.fixture
def project(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(REPOSITORY / name, tmp_path)
    shutil.copytree(REPOSITORY / ".ci", tmp_path / ".ci")
    return tmp_path


def python(folder, minor, system="Linux"):
    (path := folder / "python").parent.mkdir(parents=True)
    path.write_text(PYTHON.format(real=sys.executable, minor=minor, system=system))
    path.chmod(0o755)
    (folder.parent / "pyvenv.cfg").touch()
    return path


def make(project, *arguments):
    """Its exit status, what it printed, and what pip and the demo were asked."""
    command, clean = ["make", "demo", *arguments], {"PATH": os.environ["PATH"]}
    ran = subprocess.run(command, cwd=project, env=clean, capture_output=True, text=True)
    (asked := project / "asked").touch()
    return ran.returncode, ran.stdout + ran.stderr, asked.read_text()


@pytest.mark.parametrize(
    ("minor", "system", "words"),
    [(10, "Linux", "is 3.10"), (15, "Linux", "3.11 to 3.14"), (12, "Darwin", "Intel Macs")],
)
def test_a_python_that_cannot_work_makes_no_venv(project, minor, system, words):
    status, said, asked = make(project, f"PYTHON={python(project / 'other/bin', minor, system)}")
    assert status and words in said and not asked


@pytest.mark.parametrize("held", [10, 11])
def test_a_venv_of_another_python_is_not_reused(project, held):
    python(project / ".venv/bin", held)
    status, said, asked = make(project, f"PYTHON={python(project / 'other/bin', 12)}")
    assert status and f"3.{held}" in said and "Remove .venv" in said and "install" not in asked


def test_a_venv_whose_python_is_gone_is_named(project):
    python(project / ".venv/bin", 11).unlink()
    status, said, _ = make(project)
    assert status and "Remove .venv" in said


def test_a_windows_venv_is_used_and_installed_into_once(project):
    python(project / ".venv/Scripts", 12, "Windows")
    make(project)
    status, _, asked = make(project)
    assert (status, asked.count("--editable"), asked.count("demo.py")) == (0, 1, 2)


def test_the_cpu_build_is_offered_and_installed_first(project):
    python(project / ".venv/bin", 11)
    assert ("TORCH_INDEX" in make(project)[1]) == (sys.platform == "linux")
    (project / ".venv/.base").unlink()
    _, said, asked = make(project, "TORCH_INDEX=file:///wheels")
    assert "CUDA" not in said
    assert "--editable" in asked.split("--index-url file:///wheels torch")[1]
