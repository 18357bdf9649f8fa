"""A printed command means the same when it is pasted into the user's shell."""

import subprocess
import sys
from pathlib import Path

import pytest

from sevens.support.shell import command_line


@pytest.mark.needs("sh")
def test_a_posix_shell_gets_the_words_back():
    words = ["plain", "my run", "it's", "$HOME", "a;b", "*", ""]
    line = command_line("printf", r"%s\n", *words)
    assert subprocess.check_output(["sh", "-c", line], text=True).splitlines() == words


@pytest.mark.parametrize(
    ("variable", "line"),
    [
        ("PROMPT", r'''sevens runs\a "my runs\\" "it's" "a&b" "5"^%"$"'''),
        ("PSModulePath", r"""sevens runs\a 'my runs\' 'it''s' 'a&b' '5%$'"""),
        ("MSYSTEM", r"""sevens 'runs\a' 'my runs\' 'it'"'"'s' 'a&b' '5%$'"""),
    ],
)
def test_each_windows_shell_gets_its_own_quotes(monkeypatch, variable, line):
    words = ["sevens", Path(r"runs\a"), "my runs\\", "it's", "a&b", "5%$"]
    with monkeypatch.context() as windows:
        windows.delenv("PROMPT", raising=False)
        windows.delenv("MSYSTEM", raising=False)
        windows.setenv(variable, "set")
        windows.setattr(sys, "platform", "win32")
        assert command_line(*words) == line
