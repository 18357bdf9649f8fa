"""Training a policy. Importing this package loads no torch; an algorithm that needs it does."""

from .launch import distil, resume, train
from .plots.plotting import plot
from .settings import Settings
from .status import Status, StopTraining

__all__ = ["Settings", "Status", "StopTraining", "distil", "plot", "resume", "train"]
