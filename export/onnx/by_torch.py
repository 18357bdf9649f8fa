"""A module as ONNX, by one of torch's two exporters.

The TorchScript one is quick, and is tried first. It is deprecated, and the newer one takes over
where it fails or is gone.
"""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ...agents.choosing import TIE
from ...nets.actions import NO_ACTION
from ...nets.torch_modules import evaluated_copy, evaluating
from ...rules.cards import ACTIONS, PASS

OPSET = 17


class _Masked(nn.Module):
    """A module's logits for the legal actions, with the greedy move's on top even in a tie."""

    def __init__(self, module: nn.Module, forced_play: bool) -> None:
        super().__init__()
        self.module, self.forced_play = module, forced_play

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        scores = self.module(observation).float().clamp(min=NO_ACTION / 2)
        scores = scores.masked_fill(~action_mask, NO_ACTION)
        if self.forced_play:  # The pass is then all that is left, whatever the network makes of it.
            has_card = action_mask[:, :PASS].float().amax(1, keepdim=True)
            scores = torch.cat([scores[:, :PASS], has_card * NO_ACTION], dim=1)
        best = scores.amax(1, keepdim=True)
        move = (scores >= best - TIE).float().argmax(1, keepdim=True)
        return torch.where(torch.arange(ACTIONS) == move, best + TIE, scores)


def exported_by_torch(
    module: nn.Module, examples: dict[str, np.ndarray], *, forced_play: bool
) -> onnx.ModelProto:
    """A model from inputs like `examples`, in batches of any size N, to `logits`."""
    inputs = tuple(map(torch.from_numpy, examples.values()))
    names: dict[str, Any] = {"input_names": list(examples), "output_names": ["logits"]}
    whole = _Masked(evaluated_copy(module).cpu(), forced_play).eval()
    with _quietly(), evaluating(whole):
        try:
            file: Any = io.BytesIO()
            axes = {name: {0: "N"} for name in (*examples, "logits")}
            torch.onnx.export(
                whole, inputs, file, **names, dynamic_axes=axes, opset_version=OPSET, dynamo=False
            )
            return onnx.load_from_string(file.getvalue())
        except Exception:  # A user's own module may fail in any way.
            if not find_spec("onnxscript"):  # The newer one needs it.
                raise
        shapes = ({0: torch.export.Dim("N")},) * len(inputs)
        program = torch.onnx.export(
            whole, inputs, **names, dynamic_shapes=shapes, dynamo=True, verbose=False
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    return model


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back the exporters' warnings and dumps of graphs. What they write is checked instead."""
    disabled = logging.root.manager.disable
    logging.disable()
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stderr(io.StringIO()),
            # This one prints from C++, even with verbose=False.
            patch.object(torch._C, "_jit_onnx_log", create=True),
        ):
            yield
    finally:
        logging.disable(disabled)
