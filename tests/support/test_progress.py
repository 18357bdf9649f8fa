import io
import sys
from types import SimpleNamespace

import pytest

from sevens.support import progress
from sevens.support.progress import showing_progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    monkeypatch.setattr(progress, "NOTEBOOK_SECONDS", 0)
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
    with showing_progress(4000, command=command) as advance:
        advance(1000)
    assert ("1,000 of 4,000 games" in screen.getvalue()) if shown else not screen.getvalue()


def test_the_time_left_leaves_out_a_slow_start(monkeypatch, capsys):
    now = [progress.time.monotonic()]
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now[0]))
    with showing_progress(1000, command=True) as advance:
        for seconds in (600, 10):
            now[0] += seconds
            advance(100)
    assert capsys.readouterr().err.splitlines() == [
        "100 of 1,000 games in 0:10:00",
        "200 of 1,000 games in 0:10:10, 0:01:20 left",
    ]


def test_a_call_within_another_shows_nothing(capsys):
    own = []
    with showing_progress(9, instead=own.append) as outer:
        outer(2)
        with showing_progress(9, command=True) as inner:
            inner(3)
    assert (own, *capsys.readouterr()) == ([2], "", "")


def test_a_notebook_gets_one_bar_that_is_updated_and_then_cleared(monkeypatch):
    sent = []
    handle = SimpleNamespace(
        display=lambda shown, raw: sent.append(("new", shown["text/html"])),
        update=lambda shown, raw: sent.append(("again", shown["text/html"])),
    )
    notebook = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(DisplayHandle=lambda: handle)
    )
    with showing_progress(10, "steps") as advance:
        advance(3)
        advance(4)
    assert [how for how, _ in sent] == ["new", "again", "again"]
    assert sent[1][1].startswith('<progress value="7" max="10"></progress> 7 of 10 steps')
    assert sent[2][1] == ""
