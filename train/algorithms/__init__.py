"""The ways to learn that the training loop can run. `algorithm.py` says what one must do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .algorithm import Algorithm

# Each value of the setting `algorithm`, with its module here and its class. Only the one in use
# is imported, since most of them need torch.
ALGORITHMS = {
    "ppo": ("ppo", "PPO"),
    "playouts": ("playouts", "Playouts"),
    "distil": ("distillation", "Distillation"),
}


def algorithm_class(name: str) -> "type[Algorithm[Any]]":
    """The class of a registered algorithm."""
    module, class_name = ALGORITHMS[name]
    found: type[Algorithm[Any]] = getattr(import_module(f".{module}", __name__), class_name)
    return found
