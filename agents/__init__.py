"""Everything that picks a card, behind one batched interface."""

from ..rules.view_batch import Views
from .agent import Agent
from .loading import load
from .policy import Policy

__all__ = ["Agent", "Policy", "Views", "load"]
