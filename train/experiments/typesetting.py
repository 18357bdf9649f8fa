"""A table and its notes for a paper or a README. Users' text stays text."""

import re
from collections.abc import Iterable

from ...support.tabular import Summary, printable

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


def as_markdown(summary: Summary) -> str:
    """A table in GitHub's Markdown."""

    def text(words: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", _one_line(words))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---", *["---:"] * (len(summary.headings) - 1)]
    table = [map(text, summary.headings), rule, *(map(text, row) for row in summary.cells)]
    return "\n".join([*map(line, table), "", *map(text, summary.notes)]) + "\n"


def as_latex(summary: Summary) -> str:
    """A `table` with the notes as its caption. It needs the package booktabs."""

    def text(words: str) -> str:
        return _one_line(words).translate(str.maketrans(_LATEX))

    head, *body = (
        " & ".join(map(text, row)) + r" \\" for row in [summary.headings, *summary.cells]
    )
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\begin{{tabular}}{{l{'r' * (len(summary.headings) - 1)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        rf"\caption{{{text(' '.join(summary.notes))}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
