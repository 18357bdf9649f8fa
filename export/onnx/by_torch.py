"""A module that has no graph as ONNX, by one of torch's two exporters.

The TorchScript one is quick, and is tried first. It is deprecated, and the newer one takes over
where it fails or is gone.
"""

import copy
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from unittest.mock import patch

import onnx
import torch
from torch import Tensor, nn

from ...support.compiled import Floats


def exported_by_torch(
    module: nn.Module, examples: Floats, input_name: str, opset: int
) -> onnx.ModelProto:
    """A model with one input and one output, for batches of any size."""
    module, inputs = copy.deepcopy(module).cpu().eval(), torch.from_numpy(examples)
    with _quietly():
        try:
            return _by_torchscript(module, inputs, input_name, opset)
        except Exception:  # A user's own module may fail in any way.
            if not find_spec("onnxscript"):  # The newer one needs it.
                raise
        program = torch.onnx.export(
            module,
            (inputs,),
            input_names=[input_name],
            output_names=["scores"],
            dynamic_shapes=({0: torch.export.Dim("N")},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    return model


def _by_torchscript(
    module: nn.Module, inputs: Tensor, input_name: str, opset: int
) -> onnx.ModelProto:
    buffer = io.BytesIO()
    torch.onnx.export(
        module,
        (inputs,),
        buffer,  # type: ignore[arg-type]
        input_names=[input_name],
        output_names=["scores"],
        dynamic_axes={name: {0: "N"} for name in (input_name, "scores")},
        opset_version=opset,
        dynamo=False,
    )
    return onnx.load_from_string(buffer.getvalue())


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
