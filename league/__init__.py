"""Who is better, by how much, and when luck leaves it open."""

from .matches import MatchResult, PlayerResult, match

__all__ = ["MatchResult", "PlayerResult", "match"]
