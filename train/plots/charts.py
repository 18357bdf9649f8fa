"""The numbers that a figure shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

WIN_RATE, NASH_CONV = "Win rate", "Exact NashConv"

Shown = TypeVar("Shown", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Evaluations:
    """One run's evaluations, each with its 95% interval."""

    at: NDArray[np.float64]
    """The steps or the seconds of training."""
    value: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


@dataclass(frozen=True)
class Score:
    """One measure of a row."""

    values: list[float]
    """One for each seed."""
    mean: float
    low: float | None
    """With `high`, the mean's 95% interval, over both seeds and deals. One seed gives none."""
    high: float | None


@dataclass(frozen=True)
class Chart(Generic[Shown]):
    """One panel of a figure."""

    title: str
    measure: str
    """WIN_RATE, or NASH_CONV, whose axis is logarithmic."""
    shown: Mapping[str, Shown]
    """What is drawn, by its label."""
    marks: Mapping[str, float]
    """Values to judge it by, which get dotted lines."""
