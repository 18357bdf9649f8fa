"""A tape as one of torch's operations, on the CPU."""

from typing import Any

import torch
from torch import Tensor

from ..kinds.architecture import Kind
from .writing import Tape, tape_of


def tape_scores(kind: Kind, weights: Tensor, inputs: Tensor, actions: Tensor) -> Tensor:
    """`Tape.scores`, with a gradient in the weights."""
    scores: Tensor = _Scores.apply(tape_of(kind), weights, inputs, actions)  # type: ignore[no-untyped-call]
    return scores


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tape: Tape, weights: Tensor, *tensors: Tensor) -> Tensor:
        arrays = (tensor.contiguous().numpy() for tensor in tensors)
        context.tape, context.given = tape, (tape.memory(weights.detach().numpy()), *arrays)
        return torch.from_numpy(tape.scores(*context.given))

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[None, Tensor, None, None]:
        gradient = context.tape.gradient(*context.given, slopes[0].contiguous().numpy())
        return None, torch.from_numpy(gradient), None, None
