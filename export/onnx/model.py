"""A policy as an ONNX model: its graph if it has one, and otherwise what torch makes of it."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from ...agents.agent import TIE
from ...agents.policy import Policy
from ...nets.features.arms import NO_ACTION
from ...nets.graph.recipe import Untraceable
from ...rules.cards import ACTIONS, PASS
from ...rules.observations import observation_size
from ...rules.view_batch import Views
from ...support.errors import UserError
from ...support.user_code import error_line
from ..graphs import checked_graph
from ..positions import every_turn

if TYPE_CHECKING:
    import onnx

    from .arrays import Array

OPSET = 17
# The oldest file format that has that opset, so that older runtimes open the model.
_IR_VERSION = 8
INPUTS = ("observation", "action_mask")


def onnx_model(policy: Policy, author: str, website: str) -> bytes:
    """The model's file, once ONNX Runtime has been seen to play it as the policy plays."""
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise UserError("Exporting to ONNX needs two more packages: pip install onnx onnxruntime")
    import onnx

    views = every_turn(10, rules=policy.options.rules)
    try:
        model = _greedy_model(policy, views)
        credits = {"author": author, "website": website}
        texts = {key: text.encode(errors="replace").decode() for key, text in credits.items()}
        onnx.helper.set_model_props(model, {key: text for key, text in texts.items() if text})
        content: bytes = model.SerializeToString()
        agreement = np.mean(_moves(content, _inputs(policy, views)) == policy.act(views))
    except UserError:
        raise
    except Exception as error:  # A user's own module may fail in any way.
        cause = f"it uses {error}" if isinstance(error, Untraceable) else _root_cause(error)
        raise UserError(
            f"The network of {policy.name} cannot be written as ONNX ({cause[:200]}). "
            "Build it from operations that ONNX has."
        ) from error
    if agreement < 0.99:  # Rounding may move a rare score across the edge of a tie.
        raise UserError(
            f"As ONNX, {policy.name} would make only {agreement:.0%} of its own moves. Its forward "
            "must not be random, nor branch in Python on the values or the size of its input."
        )
    return content


def _greedy_model(policy: Policy, examples: Views) -> onnx.ModelProto:
    from onnx import TensorProto, helper

    from .arrays import Array
    from .by_torch import exported_by_torch
    from .features import Observed
    from .graph import logits_of

    view, rules = policy.options.view, policy.options.rules
    try:
        graph = checked_graph(policy)
    except Untraceable:
        module = policy.network.get_submodule("module")
        model = exported_by_torch(module, examples[:7].observations(view, rules), INPUTS[0], OPSET)
        logits = Array(model.graph, model.graph.output[0].name)
    else:
        model = helper.make_model(
            helper.make_graph([], "sevens", [], []),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
        )
        logits = logits_of(graph, Observed(Array(model.graph, INPUTS[0]), view, rules))
    greedy = _greedy(logits, Array(model.graph, INPUTS[1]).floats(), rules.passes is None)
    model.graph.node.append(helper.make_node("Identity", [greedy.name], ["logits"]))

    port = helper.make_tensor_value_info
    del model.graph.input[:], model.graph.output[:]
    model.graph.input.append(
        port(INPUTS[0], TensorProto.FLOAT, ["N", observation_size(view, rules)])
    )
    model.graph.input.append(port(INPUTS[1], TensorProto.BOOL, ["N", ACTIONS]))
    model.graph.output.append(port("logits", TensorProto.FLOAT, ["N", ACTIONS]))
    return model


def _greedy(logits: Array, legal: Array, forced_play: bool) -> Array:
    """Logits whose argmax is the greedy move: the network's scores, with that move's on top."""
    from .arrays import joined

    def where(flags: Array, these: Array, others: Array | float) -> Array:
        return flags.node("Greater", 0).node("Where", these, others)

    scores = where(legal, logits, NO_ACTION)
    if forced_play:  # The pass is then all that is left, whatever the network makes of it.
        cards = np.arange(PASS)
        scores = joined([scores.take(cards), legal.take(cards).max(1).expand() * NO_ACTION])
    best = scores.max(1).expand()
    move = (1 - (scores < best - TIE)).node("ArgMax", axis=1).floats()
    return where(move.equals(np.arange(ACTIONS)), best + TIE, scores)


def _root_cause(error: BaseException) -> str:
    """The first of a chain of errors. torch wraps it in pages of advice."""
    while error.__cause__:
        error = error.__cause__
    return error_line(error, None)


def _moves(model: bytes, inputs: dict[str, np.ndarray]) -> np.ndarray:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return np.asarray(session.run(None, inputs)[0].argmax(axis=1))


def _inputs(policy: Policy, views: Views) -> dict[str, np.ndarray]:
    observations = views.observations(policy.options.view, policy.options.rules)
    return dict(zip(INPUTS, (observations, views.action_masks() != 0), strict=True))
