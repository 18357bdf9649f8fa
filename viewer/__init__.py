"""Play against an agent, watch its games, and ask it about a position."""

from .explanations import Estimate, Explanation, explain
from .replay_page import replay

__all__ = ["Estimate", "Explanation", "explain", "replay"]
