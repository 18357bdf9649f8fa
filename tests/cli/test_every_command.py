"""What holds for all commands: quick help, and one plain line for a user's mistake."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from specimens import SAMPLES

from sevens.cli.app import COMMANDS

TINY = "--steps 1 --games 4 --eval-games 4"
WITH_AN_AGENT = [
    "train --init {}",
    "train --opponents {}",
    "sweep width=4 --opponents {}",
    "exploit {}",
    "match {} smarty smarty",
    "league {} smarty",
    "compare {} smarty",
    "analyse {} smarty",
    "contest {} smarty random",
    "export {} --lang cpp",
    "check-bot bot --against {}",
    "move {} .",
    "play {}",
    "explain {} input.txt --players 4",
    "replay games.jsonl --agent {}",
]
BAD_AGENTS = {
    "champoin": "Did you mean 'champion'",
    "damaged.safetensors": "damaged",
    "newer.safetensors": "Upgrade",
    "missing.safetensors": "missing.safetensors",
}


@pytest.fixture(autouse=True)
def files(sevens):
    policy = (SAMPLES / "policy-v1/symmetric.safetensors").read_bytes()
    Path("damaged.safetensors").write_bytes(policy[:1000])
    Path("newer.safetensors").write_bytes(policy.replace(rb"\"version\": 1", rb"\"version\": 9"))
    Path("input.txt").write_text("2C 3C 4C 5C 6D 8D 9H TH JH 2S 3S 4S 7S\nC\nD7\nH\nS\n")
    Path("file").touch()
    Path("bot").mkdir()
    shutil.copy(shutil.which("true"), "bot/bot")
    sevens("match", "smarty", "smarty", "smarty", "--games", 3, "--record", "games.jsonl")


@pytest.mark.parametrize("line", WITH_AN_AGENT)
def test_a_wrong_agent_is_one_line_and_exit_2(sevens, line):
    for agent, words in BAD_AGENTS.items():
        ran = sevens(*line.format(agent).split())
        assert ran.refused(words), ran
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "line",
    [
        "train --players 2",
        "sweep width=4 --players 8",
        "exploit smarty --players 8",
        "match smarty smarty",
        "league smarty random --players 8",
        "compare smarty random --players 2",
        "play " + "smarty " * 7,
        "explain smarty input.txt --players 8",
    ],
)
def test_a_wrong_seat_count_is_one_line_and_exit_2(sevens, line):
    ran = sevens(*line.split())
    assert ran.refused("7"), ran


@pytest.mark.parametrize(
    "line",
    [
        "train --config gone",
        "train --resume gone",
        "sweep --config gone",
        "import gone",
        "check-bot gone",
        "move smarty gone",
        "explain smarty gone --players 4",
        "replay gone",
    ],
)
def test_a_missing_file_is_one_line_and_exit_2(sevens, line):
    ran = sevens(*line.split())
    assert ran.refused("gone"), ran


@pytest.mark.parametrize(
    "line",
    [
        f"train {TINY} --out",
        f"sweep width=4 {TINY} --out",
        f"exploit smarty {TINY} --out",
        "match smarty smarty smarty --record",
        "league smarty random --out",
        "export champion --lang cpp --out",
        "replay games.jsonl --out",
        "analyse smarty random --out",
    ],
)
def test_an_unwritable_folder_is_one_line_and_exit_2(sevens, line):
    ran = sevens(*line.split(), "file/below")
    assert ran.refused("Cannot write"), ran


@pytest.mark.parametrize("command", [name for names in COMMANDS.values() for name in names])
def test_every_command_has_help_and_refuses_an_unknown_flag(sevens, command):
    assert f"sevens {command}" in sevens(command, "--help").out
    assert sevens(command, "--no-such-flag").refused()


@pytest.mark.parametrize(
    ("line", "absent"),
    [("--help", "torch numba numpy"), ("match smarty random random --games 3", "torch")],
)
def test_heavy_libraries_load_only_on_use(line, absent):
    code = f"import sys, sevens.cli.app as app; app.run({line.split()}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sevens.cli.train" in loaded
    assert not set(loaded) & set(absent.split())
