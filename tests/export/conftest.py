"""Exported bots, built as an entrant would build them, with a driver that asks many questions.

A driver calls the bot's own entry point once for each line of hexadecimal on standard input,
having written it to input.txt. So thousands of files cost one process, and nothing is bypassed.
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import torch
from own_modules import Everything
from specimens import untrained_policy

from sevens.agents import Policy, load
from sevens.export import export

DRIVERS = Path(__file__).with_name("drivers")
TOOLS = {"cpp": ["g++"], "java": ["javac", "java"], "csharp": ["mcs", "mono"], "python": []}
STRICT_CPP = "g++ -std=c++98 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror"
SANITIZERS = "-g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
BUILD = {
    "cpp": [f"{STRICT_CPP} -O2 -o bot bot.cpp", f"g++ {SANITIZERS} -o driver driver.cpp"],
    "java": ["javac --release 7 -encoding ascii -Xlint:all,-options -Werror Bot.java Driver.java"],
    "csharp": [
        "mcs -langversion:5 -warnaserror -out:Bot.exe Bot.cs",
        "mcs -r:Bot.exe -out:Driver.exe Driver.cs",
    ],
    "python": [],
}


def traced_policy():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return Policy.from_module(Everything(104))


POLICIES = {
    "champion": lambda: load("champion"),
    "sided": lambda: untrained_policy(hidden=(8,), sided=True),
    "relu": lambda: untrained_policy("mlp", (20,)),
    "tanh": lambda: untrained_policy("mlp", (24, 12), activation="tanh"),
    "linear": lambda: untrained_policy("mlp", ()),
    "traced": traced_policy,
    "lookup": lambda: untrained_policy("lookup", (8,), sided=True),
    "large": lambda: untrained_policy("mlp", (256, 256)),
}


@dataclass
class Built:
    """An exported bot, ready to run."""

    lang: str
    folder: Path
    policy: object

    def command(self, name="bot"):
        return {
            "cpp": [self.folder / name],
            "java": ["java", "-cp", self.folder, name.title()],
            "csharp": ["mono", self.folder / f"{name.title()}.exe"],
            "python": [sys.executable, "-S", "-E", self.folder / f"{name}.py"],
        }[self.lang]

    def answers(self, texts):
        """For each input.txt: the exit status, move.txt (None if there is none), and stderr."""
        ran = subprocess.run(
            self.command("driver"),
            input="".join(text.hex() + "\n" for text in texts),
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stderr[-2000:]
        lines = [line.split() for line in ran.stdout.splitlines()]
        said = ran.stderr.split("--\n")[:-1]
        assert len(lines) == len(said) == len(texts)
        return [
            (int(status), None if move == "none" else move, words)
            for (status, move), words in zip(lines, said, strict=True)
        ]


@pytest.fixture(params=[pytest.param(k, marks=pytest.mark.needs(*v)) for k, v in TOOLS.items()])
def lang(request):
    """Each source language in turn."""
    return request.param


@pytest.fixture(scope="session")
def policies():
    """The policy of each kind of network, by name."""
    return cache(lambda name: POLICIES[name]())


@pytest.fixture(scope="session")
def built(tmp_path_factory, policies):
    """Export and build a named policy, once."""

    @cache
    def build(lang, name, **credits):
        folder = tmp_path_factory.mktemp(lang) / "an entry, 100%+#1"
        export(policies(name), lang, folder, **credits)
        shutil.copytree(DRIVERS, folder, dirs_exist_ok=True)
        for command in BUILD[lang]:
            ran = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
            assert (ran.returncode, ran.stdout + ran.stderr) == (0, "")
        return Built(lang, folder, policies(name))

    return build
