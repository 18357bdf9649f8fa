"""A policy as an ONNX model that says what it takes, and is checked before it is written."""

import json
from importlib.util import find_spec

import numpy as np

from ...agents.policy import Policy
from ...nets.positions import Logits, agree, every_turn
from ...rules import observations as layout
from ...rules.cards import ACTIONS, action_name
from ...rules.core import MAX_PLAYERS
from ...rules.options import ENV_VERSION
from ...rules.view_batch import Views
from ...support.errors import UserError
from ...support.user_code import error_line


def onnx_model(policy: Policy, author: str, website: str) -> bytes:
    """The model's file, once ONNX Runtime has been seen to play it as the policy plays."""
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise UserError("Exporting to ONNX needs two more packages: pip install onnx onnxruntime")
    import onnx

    from .by_torch import exported_by_torch

    rules = policy.options.rules
    examples = _inputs(policy, every_turn(2, rules=rules)[:7])
    try:
        module = policy.model.torch_module()
        model = exported_by_torch(module, examples, forced_play=rules.passes is None)
        model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = ACTIONS
        credits = {"author": author, "website": website}
        texts = {
            key: text.encode(errors="replace").decode() for key, text in credits.items() if text
        }
        onnx.helper.set_model_props(model, texts | _description(policy))
        content: bytes = model.SerializeToString()
        agrees = agree(rules, policy.model.logits, _in_onnx_runtime(content, policy))
    except UserError:
        raise
    except Exception as error:  # A user's own module may fail in any way.
        raise UserError(
            f"The network of {policy.name} cannot be written as ONNX ({_root_cause(error)[:200]}). "
            "Build it from operations that ONNX has."
        ) from error
    if not agrees:
        raise UserError(
            f"As ONNX, {policy.name} would not make all of its own moves. Its forward must not be "
            "random, nor branch in Python on the values or the size of its input."
        )
    return content


def _description(policy: Policy) -> dict[str, str]:
    """What a program needs to know to play the model. Every value is JSON, but for the view."""
    view, rules = policy.options.view, policy.options.rules
    described = {
        "env_version": ENV_VERSION,
        "rules": rules.to_json(),
        "layout": _layout(view, rules.shows_standing),
        "actions": [action_name(action) or "pass" for action in range(ACTIONS)],
        "sample": policy.sample,
    }
    return {"view": view} | {key: json.dumps(value) for key, value in described.items()}


def _layout(view: str, standing: bool) -> list[dict[str, object]]:
    """The parts of an observation. Each holds whole numbers, divided by its `scale`."""
    cards, seats = 52, MAX_PLAYERS
    parts: list[tuple[str, list[int], int]] = [("hand", [cards], 1), ("table", [cards], 1)]
    if view == "history":
        parts += [
            ("laid_by", [seats, cards], 1),
            ("hand_sizes", [seats], layout.LARGEST_HAND),
            ("ruled_out", [seats, cards], 1),
            ("laid_when", [cards], cards),
        ]
    if standing:
        names = ("hand_sizes", "passes_left", "places")
        parts += [
            (n, [seats], scale) for n, scale in zip(names, layout.STANDING_SCALES, strict=True)
        ]
    starts = np.cumsum([0, *(np.prod(shape) for _, shape, _ in parts)]).tolist()
    return [
        {"name": name, "start": start, "shape": shape, "scale": scale}
        for (name, shape, scale), start in zip(parts, starts, strict=False)
    ]


def _root_cause(error: BaseException) -> str:
    """The first of a chain of errors. torch wraps it in pages of advice."""
    while error.__cause__:
        error = error.__cause__
    return error_line(error, None)


def _in_onnx_runtime(model: bytes, policy: Policy) -> Logits:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda views: np.asarray(session.run(None, _inputs(policy, views))[0])


def _inputs(policy: Policy, views: Views) -> dict[str, np.ndarray]:
    observations = views.observations(policy.options.view, policy.options.rules)
    return {"observation": observations, "action_mask": views.action_masks() != 0}
