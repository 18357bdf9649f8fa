"""What follows from a run's settings."""

import math

from ...rules.variants import Rules
from .model import DEFAULT_SECONDS, Settings


def rules_of(settings: Settings) -> Rules:
    """The rules of the run's games."""
    return Rules.from_json(vars(settings))


def agent_name(policy: object, settings: Settings) -> str:
    """The name that loads a policy of these settings: with its code, if that is the user's own."""
    named = isinstance(settings.network, str) and ".py:" in settings.network
    return f"{policy},network={settings.network}" if named else str(policy)


def tells_sides(settings: Settings) -> bool:
    """Whether a low card may differ from its high twin: to pips, a user's reward or a teacher."""
    return settings.reward not in ("win", "cards", "places") or settings.teacher is not None


def budget_spent(settings: Settings, steps: int, seconds: float) -> float:
    """The share of the run that is done; 1 or more at its end."""
    if settings.steps:
        return steps / settings.steps
    return seconds / (settings.seconds or DEFAULT_SECONDS)


def scheduled(settings: Settings, name: str, spent: float) -> float:
    """The value of a setting that may have a `final_` twin, when the share `spent` is done."""
    first: float = getattr(settings, name)
    final: float | None = getattr(settings, f"final_{name}", None)
    if final is None or settings.schedule == "constant":
        return first
    left = 1 - spent if settings.schedule == "linear" else (1 + math.cos(math.pi * spent)) / 2
    return final + (first - final) * left
