"""PPO self-play. Importing this package loads no torch; calling its functions does."""

from .launch import resume, train
from .settings import Settings

__all__ = ["Settings", "resume", "train"]
