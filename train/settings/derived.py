"""What follows from a run's settings."""

from ...rules.variants import Rules
from .definitions import Settings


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
