"""What describes a network, and what each kind of network must supply. Nothing here needs torch."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

from numpy.typing import NDArray

from ...rules.observations import observation_size
from ...rules.variants import CONTEST, Rules
from ...support.limits import LAYERS, WEIGHTS, WIDTH
from ..features.feature import Feature
from ..graph.operations import Graph, Numbers
from ..graph.recipe import Recipe
from .layers import Layer, Shapes

# A network's arrays, by their names in its `state_dict` and in that order.
Weights = Mapping[str, NDArray[Any]]
# A user's module: `net.py:Class`, or the class itself.
Code = str | Callable[..., Any]

_ALWAYS_STATED = ("kind", "hidden", "activation", "sided", "class_name")


@dataclass(frozen=True, repr=False)
class Architecture:
    """All that is needed to build a network again, as a policy file stores it."""

    kind: str
    """A name in `KINDS`; or for a user's module, `traced` or `custom`."""
    hidden: tuple[int, ...] = ()
    """An MLP's layer widths, or another network's one width."""
    activation: str = "relu"
    """An MLP's activation."""
    sided: bool = False
    """Whether the network tells low arms from high ones, as it must to count pips."""
    class_name: str = ""
    """The class of a user's module. It is only ever shown, never imported."""
    recipe: Recipe | None = None
    """What a traced module computes."""

    def __post_init__(self) -> None:
        LAYERS.check(len(self.hidden))
        for width in self.hidden:
            WIDTH.count("width", width)

    def __repr__(self) -> str:
        stated = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._stated())
        return f"Architecture({stated})"

    def to_json(self) -> dict[str, Any]:
        """The architecture as files store it."""
        every = asdict(self)
        return {name: every[name] for name in self._stated()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Architecture:
        """The inverse of `to_json`."""
        recipe = stored.get("recipe") and Recipe.from_json(stored["recipe"])
        parsed: dict[str, Any] = stored | {"hidden": tuple(stored["hidden"]), "recipe": recipe}
        return cls(**parsed)

    def _stated(self) -> list[str]:
        """Most fields are left out at their default, so that a new one changes no fingerprint."""
        return [
            field.name
            for field in fields(self)
            if field.name in _ALWAYS_STATED or getattr(self, field.name) != field.default
        ]


@dataclass(frozen=True)
class Kind(ABC):
    """A network without its weights: the features that it reads, its layers, and its graph."""

    runs_itself: ClassVar[bool] = False
    """Whether torch calls its one layer, `module`, on the observations, and needs no graph."""

    architecture: Architecture
    view: str
    rules: Rules = CONTEST

    @classmethod
    def shaped(
        cls, name: str, *, width: int, layers: int, activation: str, sided: bool
    ) -> Architecture:
        """The architecture for these settings. It records only those that the kind uses."""
        return Architecture(name, (width,), sided=sided)

    @property
    def size(self) -> int:
        """How many numbers an observation has."""
        return observation_size(self.view, self.rules)

    @property
    def sided(self) -> bool:
        """Whether it tells low arms from high ones. With an even number of ranks, they differ."""
        return self.architecture.sided or self.rules.ranks % 2 == 0

    @property
    @abstractmethod
    def features(self) -> tuple[Feature, ...]:
        """What the network reads from a view."""

    @abstractmethod
    def layers(self) -> dict[str, Layer]:
        """The parts of the torch module, by name."""

    @abstractmethod
    def graph(self, weights: Mapping[str, Numbers]) -> Graph | None:
        """What the network computes with these weights. None if only its own code knows."""

    def player(self, weights: Weights) -> Any:
        """What the compiled loop needs to play the network by itself, or None if it cannot."""
        return None

    def check_size(self) -> None:
        """Refuse a network with too many weights, before any is built."""
        WEIGHTS.check(sum(map(math.prod, self.shapes().values())))

    def shapes(self) -> Shapes:
        """The shape of each of the weights, found without building any."""
        return {
            f"{name}.{part}": shape
            for name, layer in self.layers().items()
            for part, shape in layer.shapes().items()
        }
