"""The study on the blog "things change", played again: its two players in five line-ups."""

import textwrap
from dataclasses import dataclass

from ..rules.variants import CONTEST, Rules
from ..support.errors import UserError
from ..support.progress import showing_progress
from ..support.tabular import Cells, Summary
from .matches import match
from .wording import percent_range

# The blog's win rate for each dummy and each smarty, by the number of dummies among four.
BLOG = {
    4: {"dummy": 0.25},
    3: {"dummy": 0.17, "smarty": 0.49},
    2: {"dummy": 0.13, "smarty": 0.37},
    1: {"dummy": 0.13, "smarty": 0.29},
    0: {"smarty": 0.25},
}

_OPENINGS = {"any": "any seven opens", "all": "every seven is laid before play"}
_NOTES = (
    "dummy is the blog's random player, whose rounding is uneven: of n playable cards the first "
    "has chance 0.5/n and the last 1.5/n.",
    "Figures are for one seat, averaged over an agent's copies and over seatings.",
    "The blog's 13% for one dummy among three smarties does not reproduce. It equals "
    "100 - 3 x 29, so it may be a remainder of rounded figures.",
)


@dataclass(frozen=True)
class Figure:
    """One agent's win rate in one line-up, on the blog and here."""

    dummies: int
    smarties: int
    agent: str
    blog: float
    win_rate: float
    low: float
    high: float
    difference: float
    """Ours less the blog's."""


@dataclass(frozen=True)
class Study:
    """The result of `study`."""

    games: int
    """In each line-up."""
    figures: tuple[Figure, ...]
    assumptions: tuple[str, ...]

    def summary(self) -> Summary:
        """The figures as text."""
        rows: list[Cells] = [
            {
                "Line-up": f"{figure.dummies} dummy, {figure.smarties} smarty",
                "Agent": figure.agent,
                "Blog": f"{figure.blog:.0%}",
                "Ours": f"{figure.win_rate:.2%}",
                "95% interval": percent_range(figure.low, figure.high),
                "Difference": f"{100 * figure.difference:+.2f}",
            }
            for figure in self.figures
        ]
        notes = (textwrap.fill(f"- {n}", 80, subsequent_indent="  ") for n in self.assumptions)
        played = f"{self.games:,} games a line-up. Differences are in points."
        return Summary(rows, [played, *notes])


def study(games: int, seed: int = 0, threads: int | None = None, rules: Rules = CONTEST) -> Study:
    """Play `games` games of each line-up. Of the rules, only the opening may vary."""
    if rules != Rules(opening=rules.opening):
        raise UserError(
            "The blog's games had forced play and ended with the winner, so only the opening can "
            "change in the study. Use `sevens match` for other rules."
        )
    figures, results = [], {}
    with showing_progress(games * len(BLOG)) as advance:
        for dummies in BLOG:
            lineup = ["dummy"] * dummies + ["smarty"] * (4 - dummies)
            results[dummies] = match(
                lineup, games, seed=seed, threads=threads, rules=rules, progress=advance
            )
    for dummies, result in results.items():
        blog = BLOG[dummies]
        figures += [
            Figure(
                dummies=dummies,
                smarties=4 - dummies,
                agent=ours.agent,
                blog=blog[ours.agent],
                win_rate=ours.win_rate,
                low=ours.low,
                high=ours.high,
                difference=ours.win_rate - blog[ours.agent],
            )
            for ours in result.pooled
        ]
    opening = _OPENINGS.get(rules.opening, f"{rules.opening} opens")
    assumed = (
        "The blog gives neither its opening rule nor the order of its suits and playable cards. We "
        f"assume that {opening}, that suits go C D H S, and that cards go from low to high."
    )
    return Study(games=result.games, figures=tuple(figures), assumptions=(assumed, *_NOTES))
