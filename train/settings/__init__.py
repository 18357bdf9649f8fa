"""Everything that decides a training run. Making or reading settings imports no user's code."""

from .derived import agent_name, budget_spent, rules_of, scheduled, tells_sides
from .files import names_settings, read_config
from .model import (
    BASIC_LEARNING,
    DEFAULT_SECONDS,
    LEARNING,
    NAMES,
    NETWORK_SHAPE,
    UNNAMED,
    Settings,
    as_stored,
    forced,
    objects_in,
    said,
    stated,
    with_defaults,
    with_own,
)

__all__ = [
    "BASIC_LEARNING",
    "DEFAULT_SECONDS",
    "LEARNING",
    "NAMES",
    "NETWORK_SHAPE",
    "UNNAMED",
    "Settings",
    "agent_name",
    "as_stored",
    "budget_spent",
    "forced",
    "names_settings",
    "objects_in",
    "read_config",
    "rules_of",
    "said",
    "scheduled",
    "stated",
    "tells_sides",
    "with_defaults",
    "with_own",
]
