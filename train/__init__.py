"""Training a policy. Importing this package loads no torch; an algorithm that needs it does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .launch import distil, resume, train
from .plots.plotting import plot
from .settings import Settings
from .status import Status, StopTraining

if TYPE_CHECKING:
    from .algorithms.algorithm import Algorithm
    from .algorithms.batch import Batch
    from .algorithms.rollout import Rollout

__all__ = [
    "Algorithm",
    "Batch",
    "Rollout",
    "Settings",
    "Status",
    "StopTraining",
    "distil",
    "plot",
    "resume",
    "train",
]


def __getattr__(name: str) -> Any:
    """The classes for writing an algorithm load Numba, which `sevens --help` must not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".algorithms.{name.lower()}", __name__), name)
