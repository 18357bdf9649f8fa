"""The commands and code in the manual run as written, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
import types
from pathlib import Path

import pytest
from specimens import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *REPOSITORY.glob("docs/*.md")]
every_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


SLOW = {"agents.md", "analysis.md", "export.md", "libraries.md", "training.md", "tutorial.md"}


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(p, id=p.name, marks=[pytest.mark.slow] * (p.name in SLOW))
        for p in sorted(PAGES)
    ],
)
def test_the_blocks_of_a_page_run_in_order(page, sevens, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setitem(sys.modules, "manual", module := types.ModuleType("manual"))
    for language, code in blocks(page):
        if named := re.match(r"# file: (\S+)", code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, str(page), "exec"), vars(module))
        elif language == "sh" and re.fullmatch(r"(sevens [^|>$&;\\\n]*\n)+", code):
            for line in code.splitlines():  # In this process, to spare the imports.
                ran = sevens(*shlex.split(line, comments=True)[1:])
                assert ran.status == 0, f"{line}\n{ran.err}"
        elif language == "sh":
            subprocess.run(["bash", "-euc", code], check=True)


@every_page
def test_the_links_of_a_page_lead_to_files(page):
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link
