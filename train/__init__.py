"""Training a policy. Importing this package loads no torch; an algorithm that needs it does."""

from .launch import distil, resume, train
from .settings import Settings
from .status import Status, StopTraining

__all__ = ["Settings", "Status", "StopTraining", "distil", "resume", "train"]
