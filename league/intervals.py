"""Moved to `support.intervals`."""

from ..support.intervals import (
    Rate,
    boundary,
    rate_over_deals,
    rate_over_trials,
    reach_over_deals,
    student_reach,
)

__all__ = [
    "Rate",
    "boundary",
    "rate_over_deals",
    "rate_over_trials",
    "reach_over_deals",
    "student_reach",
]
