import io
import sys
from xml.etree import ElementTree

import pytest

from sevens.league import compare, decisions, league, match

NAME = "<script>&$x$"
AGENTS = [f"{NAME}=smarty", "random", "dummy"]
CALLS = {
    "match": lambda: match(AGENTS, 300),
    "league": lambda: league(AGENTS, 960),
    "compare": lambda: compare(*AGENTS[:2]),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_result_is_a_table_of_its_rows_in_which_names_are_text(call):
    result = call()
    rows, page = result.to_rows(), ElementTree.fromstring(result._repr_html_())
    shown = [[cell.text for cell in row] for row in page.iterfind("table/tbody/tr")]
    assert rows[0]["agent"] == NAME
    assert all(isinstance(value, str | int | float) for row in rows for value in row.values())
    for row, cells in zip(rows, shown, strict=True):
        assert {row["agent"], f"{row['win_rate']:.2%}"} <= set(cells)


@pytest.mark.parametrize("call", [*CALLS.values(), lambda: decisions(AGENTS, 9)])
def test_a_call_shows_progress_in_a_session_and_not_in_a_script(call, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    call()
    assert not screen.getvalue()
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    call()
    assert " games" in screen.getvalue()
