import io
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from sevens.support import progress
from sevens.support.option_advice import as_flags
from sevens.support.progress import showing_progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delitem(sys.modules, "IPython", raising=False)


@pytest.mark.parametrize(
    ("stream", "session", "command", "shown"),
    [
        (io.StringIO, False, False, False),
        (Terminal, False, False, False),
        (io.StringIO, True, False, False),
        (Terminal, True, False, True),
        (Terminal, False, True, True),
        (io.StringIO, False, True, True),
    ],
)
def test_only_commands_and_sessions_show_progress(monkeypatch, stream, session, command, shown):
    monkeypatch.setattr(sys, "stderr", screen := stream())
    if session:
        monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    with as_flags() if command else nullcontext(), showing_progress(4000) as advance:
        advance(1000)
    assert (" of 4,000 games" in screen.getvalue()) if shown else not screen.getvalue()


def test_a_call_within_another_shows_nothing(capsys):
    own = []
    with showing_progress(9, instead=own.append) as outer:
        outer(2)
        with as_flags(), showing_progress(9) as inner:
            inner(3)
    assert (own, *capsys.readouterr()) == ([2], "", "")


def test_a_notebook_gets_a_bar(monkeypatch, capsys):
    notebook = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    with showing_progress(10, "steps"):
        assert "0 of 10 steps" in capsys.readouterr().err


def test_a_log_gets_whole_lines_and_work_may_pass_its_total(capsys):
    with as_flags(), showing_progress(1000) as advance:
        advance(600)
        advance(600)
    first, second = capsys.readouterr().err.split("\n")[-3:-1]
    assert first.startswith("600 of 1,000 games in ") and second.startswith("1,200 of 1,200")
