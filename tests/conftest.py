import gc
import os
import shutil
import signal
import sys
from dataclasses import dataclass
from functools import cache

import pytest
from hypothesis import settings

from sevens.cli import app

# Tests run side by side, one to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# With torch and Numba loaded, collecting as often as Python would costs seconds.
gc.set_threshold(50_000)

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A process builds the parser for one command, and the tests would for each of theirs.
app.build_app = cache(app.build_app)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

OFFLINE = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"


@dataclass
class Ran:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Whether the command gave one plain line with all these words, and exit 2."""
        one_line = self.err.count("\n") == 1
        return self.status == 2 and one_line and all(word in self.err for word in words)


@pytest.fixture
def sevens(capsys, tmp_path, monkeypatch):
    """Run the `sevens` command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        status = app.run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call


@pytest.fixture(autouse=True)
def same_fresh_weights():
    """Fresh networks must not depend on which tests ran earlier in the process."""
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *OFFLINE.split()]
        )


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skip unless these are on the PATH")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        if missing := [program for program in marker.args if not shutil.which(program)]:
            pytest.skip(f"needs {', '.join(missing)}")


def pytest_sessionfinish(session):
    """With SEVENS_NO_SKIPS set, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("SEVENS_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
