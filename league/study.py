"""The study on the blog "things change", played again: its two players in five line-ups."""

from dataclasses import dataclass

from .matches import match
from .tables import Progress

# The blog's win rate for each dummy and each smarty, by the number of dummies among four.
BLOG = {
    4: {"dummy": 0.25},
    3: {"dummy": 0.17, "smarty": 0.49},
    2: {"dummy": 0.13, "smarty": 0.37},
    1: {"dummy": 0.13, "smarty": 0.29},
    0: {"smarty": 0.25},
}

ASSUMPTIONS = (
    "The blog gives neither its opening rule nor the order of its suits and playable cards. We "
    "assume that 7D opens, that suits go C D H S, and that cards go from low to high.",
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


def study(
    games: int, seed: int = 0, threads: int | None = None, progress: Progress | None = None
) -> list[Figure]:
    """Play `games` games of each line-up."""
    figures = []
    for dummies, blog in BLOG.items():
        lineup = ["dummy"] * dummies + ["smarty"] * (4 - dummies)
        for ours in match(lineup, games, seed=seed, threads=threads, progress=progress).pooled:
            rates = (blog[ours.agent], ours.win_rate, ours.low, ours.high)
            figures.append(Figure(dummies, 4 - dummies, ours.agent, *rates, rates[1] - rates[0]))
    return figures
