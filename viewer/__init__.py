"""Play against an agent, watch its games, and ask it about a position."""

from .estimates import Estimate
from .explanations import Explanation, explain
from .replay_page import replay

__all__ = ["Estimate", "Explanation", "explain", "replay"]
