"""How far a run has come, and the annealed value of a setting there."""

import math

from .definitions import DEFAULT_SECONDS, Settings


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
