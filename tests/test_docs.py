"""The commands and code in the manual run as written, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
import types
from pathlib import Path

import pytest
from specimens import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])
# The examples of the released manual, changed only as the upgrade steps of CHANGELOG.md say.
RELEASED = sorted(REPOSITORY.glob("tests/pins/manual/*.md"))
SLOW = {"agents.md", "analysis.md", "export.md", "libraries.md", "training.md", "tutorial.md"}
SLOW |= {"benchmark.md", "exact.md", "experiments.md", "bots.md", "viewer.md", "README.md"}


def blocks(page):
    """The blocks that are run, and those that are saved as a file."""
    found = re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [
        (language, code)
        for language, code in found
        if language in ("sh", "python") or code.startswith("# file: ")
    ]


def pages_to_run():
    """Each page with blocks, and each released page with a block that the manual has lost."""
    current = {page: blocks(page) for page in PAGES}
    for page in filter(current.get, current):
        yield pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW))
    for page in RELEASED:
        if not any({*blocks(page)} <= {*still_shown} for still_shown in current.values()):
            yield pytest.param(page, id=f"released-{page.name}", marks=pytest.mark.slow)


@pytest.mark.parametrize("page", list(pages_to_run()))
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


def test_the_links_of_every_page_lead_to_files():
    links = [
        page.parent / link
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []
