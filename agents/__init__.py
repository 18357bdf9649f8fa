"""Everything that picks a card, behind one batched interface."""

from ..rules.view_batch import Views
from .agent import Agent
from .loading import load

__all__ = ["Agent", "Views", "load"]
