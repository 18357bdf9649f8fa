"""Bot folders as Windows users write them, and the C++ entry as a Windows program under Wine."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sevens.agents import load
from sevens.export import export
from sevens.rules import UserError

MINGW = "x86_64-w64-mingw32-g++"
LAYS_3H = '#!/bin/sh\ncd "$(dirname "$0")" && echo 3H > move.txt\n'


def write(path, text, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


@pytest.fixture
def move(sevens):
    """The card that the folder `bot` lays, where 2C and 3H are playable. It must make no fault."""

    def ask():
        Path("input.txt").write_text("2C KC 9D 3H AH\nC3T\nD7\nH49\nS\n")
        ran = sevens("move", "bot", ".")
        assert (ran.status, ran.err) == (0, "")
        return Path("move.txt").read_text().strip()

    return ask


@pytest.fixture
def windows(monkeypatch, tmp_path):
    """While it lasts, the code that finds a bot's programs takes this for Windows without Mono."""

    class Windows:
        platform, executable = "win32", sys.executable

    for name in ("bot_commands", "finding_programs"):
        monkeypatch.setattr(f"sevens.agents.hosting.{name}.sys", Windows)
    which = shutil.which
    absent = ("mono", "mcs", "csc", "g++")
    monkeypatch.setattr(shutil, "which", lambda name: None if name in absent else which(name))
    monkeypatch.setenv("WINDIR", str(tmp_path / "Windows"))


@pytest.mark.needs("sh")
@pytest.mark.parametrize(
    "run",
    [
        r"'bin\Release\bot.exe'",
        r"'.\bin\Release\bot.exe'",
        r"""'"bin\Release\bot.exe"'""",
        r"'sh bin\Release\bot.exe'",
        r"['bin\Release\bot.exe']",
    ],
)
def test_a_path_may_have_backslashes(move, run):
    write(Path("bot/bin/Release/bot.exe"), LAYS_3H)
    write(Path("bot/bot.toml"), f"run = {run}\nfiles = 'bin\\Release'")
    assert move() == "3H"


@pytest.mark.needs("sh")
def test_a_backslash_still_escapes_a_space(move):
    write(Path("bot/my bot"), LAYS_3H)
    write(Path("bot/bot.toml"), r"run = './my\ bot'")
    assert move() == "3H"


@pytest.mark.parametrize("run", [r'"bin\Release\bot.exe"', r'"bin\bot.exe"'])
def test_backslashes_in_double_quotes_get_the_cure(tmp_path, run):
    write(tmp_path / "bot.toml", f"run = {run}")
    with pytest.raises(UserError, match="in single quotes"):
        load(tmp_path)


@pytest.mark.parametrize("files", [r"..\other", r"C:\bots", r"\bots"])
def test_the_files_folder_cannot_lie_outside(tmp_path, files):
    write(tmp_path / "bot.toml", f"run = 'python'\nfiles = '{files}'")
    with pytest.raises(UserError, match="inside the bot's own"):
        load(tmp_path)


@pytest.mark.needs("sh")
def test_a_folder_may_hold_only_bot_exe(move):
    write(Path("bot/bot.exe"), LAYS_3H)
    assert move() == "3H"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows starts it")
def test_elsewhere_bot_exe_is_told_to_use_wine(tmp_path):
    write(tmp_path / "bot.exe", "MZ", mode=0o644)
    with pytest.raises(UserError, match=r"bot\.exe is a Windows program.*wine"):
        load(tmp_path)


@pytest.mark.needs("sh")
def test_on_windows_the_exe_may_be_left_out(move, windows):
    write(Path("bot/my bin/bot.exe"), LAYS_3H)
    write(Path("bot/bot.toml"), r"""run = '"my bin\bot"'""" + "\nfiles = 'my bin'")
    assert move() == "3H"


@pytest.mark.needs("sh")
def test_on_windows_csharp_needs_no_mono(move, windows):
    export("champion", "csharp", "bot")
    write(Path("bot/made"), LAYS_3H)
    compiler = '#!/bin/sh\n[ "$*" = "-optimize+ -out:Bot.exe Bot.cs" ] && cp made Bot.exe\n'
    write(Path("Windows/Microsoft.NET/Framework64/v4.0.30319/csc.exe"), compiler)
    assert move() == "3H"


def test_on_windows_a_missing_compiler_is_not_sought_with_apt(tmp_path, windows):
    write(tmp_path / "bot.toml", 'build = "g++ bot.cpp"\nrun = "./bot"')
    with pytest.raises(UserError, match=r"needs g\+\+.*MinGW"):
        load(tmp_path)


@pytest.fixture
def wine(tmp_path, monkeypatch):
    """A new Wine prefix, whose server stays up between moves."""
    (prefix := tmp_path / "wine").mkdir()
    monkeypatch.setenv("WINEPREFIX", str(prefix))
    monkeypatch.setenv("WINEDEBUG", "-all")
    monkeypatch.setenv("WINEDLLOVERRIDES", "mscoree,mshtml=")  # Offer no downloads.
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
    try:
        subprocess.run(["wineboot", "--init"], check=True, **quiet)
        yield
    finally:
        subprocess.run(["wineserver", "--kill"], check=False, **quiet)


@pytest.mark.slow
@pytest.mark.needs(MINGW, "wine", "wineboot", "wineserver")
def test_the_mingw_build_lays_the_champions_cards_under_wine(sevens, wine):
    export("champion", "cpp", "entry")
    Path("entry/bin/Release").mkdir(parents=True)
    Path("entry/bot.toml").write_text(
        f"build = '{MINGW} -std=c++98 -O2 -static -o bin/Release/bot.exe bot.cpp'\n"
        "run = 'wine bin\\Release\\bot.exe'\n"
        "files = 'bin\\Release'\n"
    )
    line = "check-bot entry --against champion --games 2 --move-timeout 60 --json"
    report = json.loads(sevens(*line.split()).out)
    assert [trial for trial in report["trials"] if trial["problems"] or not trial["tried"]] == []
    assert (report["passed"], report["agreement"]) == (True, 1)
