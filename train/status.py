"""What a run tells those who watch it, and how they stop it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..league import PlayerResult


@dataclass(frozen=True)
class Status:
    """Where a run stands."""

    spent: float
    """The share of the budget that is used."""
    steps: int
    """The learner's decisions so far, counting only those with a real choice."""
    seconds: float
    """The time trained so far, without imports and compilation."""
    win_rates: dict[str, PlayerResult]
    """The latest evaluation among each of `eval_opponents`."""
    evaluated_at: int = 0
    """The step of that evaluation. It equals `steps` when the evaluation is new."""
    sample: bool = False
    """Whether the policy sampled its actions in that evaluation, and did not take the best."""
    nash_conv: float | None = None
    """Its exact NashConv then, with the setting `exact`."""


class StopTraining(Exception):
    """Raise this in `progress` to end the run there, with its policy saved and returned."""


Watcher = Callable[[Status], object]
