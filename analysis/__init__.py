"""Where two agents differ, in a card player's words, and what each difference is worth."""

from .analysing import analyse
from .findings import Analysis, Example, Habit

__all__ = ["Analysis", "Example", "Habit", "analyse"]
