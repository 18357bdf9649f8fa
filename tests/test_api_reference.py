"""docs/api.md names everything that is public, and says what the source says now."""

import ast
import re
import runpy
from itertools import pairwise

from specimens import REPOSITORY

PAGE = REPOSITORY / "docs" / "api.md"


def public_names():
    """Read from the source, so that a package which the generator overlooks is still found."""
    patterns = ("*/__init__.py", "*/*/__init__.py", "envs/sevens_v*.py")
    for path in (path for pattern in patterns for path in REPOSITORY.glob(pattern)):
        module = ".".join(path.relative_to(REPOSITORY).with_suffix("").parts)
        for listed in re.findall(r"^__all__ = (\[.*?\])", path.read_text("utf-8"), re.S | re.M):
            for name in ast.literal_eval(listed):
                yield f"sevens.{module.removesuffix('.__init__')}.{name}"


def test_every_public_name_has_a_heading():
    headings = re.findall(r"^### `(\S+)`$", PAGE.read_text("utf-8"), re.M)
    assert "sevens.league.match" in headings
    assert sorted(headings) == sorted(public_names())


def test_the_page_is_up_to_date():
    written_now = runpy.run_path(str(REPOSITORY / "docs" / "make_api.py"))["reference"]()
    assert PAGE.read_text("utf-8") == written_now, "Run: python docs/make_api.py"


def entries_without_text(page):
    """Attributes whose row has no meaning, and headings and signatures that no prose follows."""
    paragraphs, heading = [*page.rstrip("\n").split("\n\n"), "# The end"], ""
    for paragraph, following in pairwise(paragraphs):
        prose_follows = not following.startswith(("#", "|", "```", "It is a subclass of"))
        if paragraph.startswith("#"):
            heading = paragraph
            if not (prose_follows or following.startswith("```")):
                yield heading
        elif paragraph.startswith("```") and not prose_follows:
            yield f"{heading}: {paragraph.splitlines()[1]}"
        elif paragraph.startswith("| Attribute |"):
            columns, _, *rows = paragraph.splitlines()
            for row in rows:
                if not columns.endswith("| Meaning |") or row.endswith("|  |"):
                    yield f"{heading}: {row}"


def test_every_entry_has_text():
    bare = list(entries_without_text(PAGE.read_text("utf-8")))
    assert not bare, "Give each a docstring:\n" + "\n".join(bare)
