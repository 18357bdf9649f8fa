"""Who is better, by how much, and when luck leaves it open."""

from .comparisons import Comparison, compare
from .datasets import Decisions, decisions
from .matches import MatchResult, PlayerResult, match
from .populations import Payoff, Payoffs, payoffs
from .stored.leagues import league
from .stored.standings import LeagueResult

__all__ = [
    "Comparison",
    "Decisions",
    "LeagueResult",
    "MatchResult",
    "Payoff",
    "Payoffs",
    "PlayerResult",
    "compare",
    "decisions",
    "league",
    "match",
    "payoffs",
]
