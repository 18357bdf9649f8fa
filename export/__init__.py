"""A policy as a contest entry, and checking an entry."""

from .contest.checking import BotReport, check_bot
from .entries import export

__all__ = ["BotReport", "check_bot", "export"]
