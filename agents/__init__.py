"""Everything that picks a card, behind one batched interface."""

from ..rules.view_batch import Views
from .agent import Agent
from .loading import Mixture, load
from .policy import Policy

__all__ = ["Agent", "Mixture", "Policy", "Views", "load"]
