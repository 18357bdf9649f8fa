"""The `mlp` network, and what it shares with users' modules: observations in, 53 logits out."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from ...rules.cards import ACTIONS
from ...support.errors import check_choice
from ...support.limits import LAYERS
from ..features.arms import observation
from ..features.feature import Feature
from ..graph.operations import Activate, Dense, Graph, Read, Value
from .architecture import Architecture, Kind, Weights
from .layers import Layer, Linear, Shapes

if TYPE_CHECKING:
    from torch import nn

# The activations of an MLP, and their classes in `torch.nn`.
MLP_ACTIVATIONS = {"relu": "ReLU", "tanh": "Tanh"}


@dataclass(frozen=True)
class Stack:
    """A `torch.nn.Sequential` of linear layers from each size to the next, and activations."""

    sizes: tuple[int, ...]
    activation: str

    def linears(self) -> dict[int, Linear]:
        """The linear layers, by their places. Activations take the places between."""
        return {2 * n: Linear(*ends) for n, ends in enumerate(pairwise(self.sizes))}

    def shapes(self) -> Shapes:
        return {
            f"{place}.{part}": shape
            for place, linear in self.linears().items()
            for part, shape in linear.shapes().items()
        }

    def build(self) -> nn.Module:
        from torch import nn

        activation = getattr(nn, MLP_ACTIVATIONS[self.activation])
        parts = [part for each in self.linears().values() for part in (each.build(), activation())]
        return nn.Sequential(*parts[:-1])


class Flat(Kind):
    """A network whose one part, `module`, maps observations [N, size] to logits [N, 53]."""

    @property
    def features(self) -> tuple[Feature, ...]:
        return (observation(self.size),)


class Mlp(Flat):
    """A multilayer perceptron."""

    runs_itself = True

    @classmethod
    def shaped(
        cls, name: str, *, width: int, layers: int, activation: str, sided: bool
    ) -> Architecture:
        return Architecture(name, (width,) * LAYERS.count("layers", layers), activation)

    def layers(self) -> dict[str, Layer]:
        return {"module": self._stack()}

    def graph(self, weights: Weights) -> Graph:
        stack = self._stack()
        x: Value = Read(self.features[0]).called("cards")
        for n, place in enumerate(stack.linears(), 1):
            if n > 1:
                x = Activate(stack.activation, x).called(f"hidden{n - 1}")
            weight, bias = (weights[f"module.{place}.{part}"] for part in ("weight", "bias"))
            x = Dense(f"layer_{n}", x, weight.T, bias)
        method = (
            f"The network is a multilayer perceptron with {stack.activation} activations and "
            f"layers of {', '.join(map(str, stack.sizes))} units. It reads the hand and the table, "
            "and gives every card a score."
        )
        return Graph(method, x.called("logits"))

    def _stack(self) -> Stack:
        check_choice("activation", self.architecture.activation, MLP_ACTIVATIONS)
        return Stack((self.size, *self.architecture.hidden, ACTIONS), self.architecture.activation)
