"""The parts of a torch module, described without torch, so that their shapes cost nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from torch import nn

Shapes = dict[str, tuple[int, ...]]


class Layer(Protocol):
    """A part of a network."""

    def shapes(self) -> Shapes:
        """The shapes in the part's `state_dict`, in its order."""

    def build(self) -> nn.Module:
        """The part, with fresh weights."""


@dataclass(frozen=True)
class Linear:
    """A `torch.nn.Linear`."""

    inputs: int
    outputs: int
    bias: bool = True

    def shapes(self) -> Shapes:
        shapes: Shapes = {"weight": (self.outputs, self.inputs)}
        return shapes | ({"bias": (self.outputs,)} if self.bias else {})

    def build(self) -> nn.Module:
        from torch import nn

        return nn.Linear(self.inputs, self.outputs, self.bias)


@dataclass(frozen=True)
class Table:
    """A `torch.nn.Embedding`."""

    rows: int
    width: int
    deviation: float
    """The standard deviation of its first weights."""

    def shapes(self) -> Shapes:
        return {"weight": (self.rows, self.width)}

    def build(self) -> nn.Module:
        from torch import nn

        return nn.Embedding(self.rows, self.width)


@dataclass(frozen=True)
class Parameters:
    """A module that only holds weights, under names with dots. They are zero until loaded."""

    named: Shapes

    def shapes(self) -> Shapes:
        return self.named

    def build(self) -> nn.Module:
        import torch

        holder = torch.nn.Module()
        for name, shape in self.named.items():
            *path, last = name.split(".")
            owner = holder
            for part in path:
                if part not in dict(owner.named_children()):
                    owner.add_module(part, torch.nn.Module())
                owner = owner.get_submodule(part)
            owner.register_parameter(last, torch.nn.Parameter(torch.zeros(shape)))
        return holder
