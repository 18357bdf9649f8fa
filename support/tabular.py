"""Results as tables: the same cells and notes in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

Cells = dict[str, str | None]
"""One row's text by heading. A column whose cells are None is left out."""


@dataclass(frozen=True)
class Summary:
    """A table of text for people to read, and the sentences under it."""

    rows: Sequence[Cells]
    notes: Sequence[str] = ()

    @property
    def headings(self) -> list[str]:
        """The headings of the columns that are shown."""
        return [heading for heading, cell in self.rows[0].items() if cell is not None]

    @property
    def cells(self) -> list[list[str]]:
        """Each row's text under those headings."""
        return [[row[heading] or "" for heading in self.headings] for row in self.rows]

    def to_html(self) -> str:
        """The table and its notes, in which all text stays text."""
        head = _tags("th", self.headings)
        body = "".join(f"<tr>{_tags('td', row)}</tr>" for row in self.cells)
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        # Without these classes, Jupyter takes whatever stands between two $ signs for TeX.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{_tags("p", self.notes)}</div>'


class Tabular(ABC):
    """A result that a notebook shows as a table."""

    @abstractmethod
    def to_rows(self) -> list[dict[str, Any]]:
        """The table's figures as a flat dict for each row, as `pandas.DataFrame` takes them."""

    @abstractmethod
    def summary(self) -> Summary:
        """The table as text."""

    def _repr_html_(self) -> str:
        return self.summary().to_html()


def printable(text: str) -> str:
    """Text with an escape for each byte of a file's name that is not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def _tags(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(printable(text))}</{tag}>" for text in texts)
