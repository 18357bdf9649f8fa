"""A stock MaskablePPO zip as a policy. Nothing in the zip is unpickled."""

import io
import json
import math
import pickletools
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..agents.policy import Policy
from ..nets.networks import Architecture, build_network
from ..rules.observations import OBSERVATION_SIZES
from ..rules.options import Options
from ..support.errors import UserError
from ..support.files import read_bytes

_ACTIVATIONS = {
    "<class 'torch.nn.modules.activation.Tanh'>": "tanh",
    "<class 'torch.nn.modules.activation.ReLU'>": "relu",
}
_PLAIN_TENSORS = {
    "collections OrderedDict",
    "torch._utils _rebuild_tensor_v2",
    "torch FloatStorage",
}
_STOCK_WEIGHT = re.compile(r"(mlp_extractor\.(policy|value)_net\.\d+|(action|value)_net)\.\w+")


def import_zip(path: Path, options: Mapping[str, Any]) -> Policy:
    """The policy in a zip, trained under `options`. Left out, the view follows from its size."""
    data = read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            described = json.loads(archive.read("data"))
            activation = _activation(described)
            policy = _rebuild(_read_weights(archive.read("policy.pth")), activation, options)
    except UserError as error:
        raise UserError(f"Cannot import {path}: {error}") from error
    except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not a zip from MaskablePPO.save().") from error
    policy.training = {"imported_from": path.name, "steps": described.get("num_timesteps")}
    return policy


def _activation(described: dict[str, Any]) -> str:
    """Check that the zip's JSON describes a plain MlpPolicy, and find its activation."""
    if described["policy_class"]["__module__"] != "sb3_contrib.common.maskable.policies":
        raise UserError('only MaskablePPO("MlpPolicy", ...) can be rebuilt.')
    if described.get("_last_original_obs") is not None:
        raise UserError("it was trained under VecNormalize, whose statistics it does not hold.")
    arguments = described["policy_kwargs"]
    if "FlattenExtractor" not in arguments.get("features_extractor_class", "FlattenExtractor"):
        raise UserError("its own features extractor cannot be rebuilt. See train --network.")
    if "activation_fn" not in arguments:
        return "tanh"
    if arguments["activation_fn"] not in _ACTIVATIONS:
        raise UserError(f"its activation is {arguments['activation_fn']}, not Tanh or ReLU.")
    return _ACTIVATIONS[arguments["activation_fn"]]


def _read_weights(data: bytes) -> dict[str, torch.Tensor]:
    """The tensors of a torch.save file, found by reading its pickle's opcodes without running them.

    Each tensor is listed as its name, the name of its data file, a BINPERSID opcode, and then
    whole numbers up to a flag: its offset, its shape and its strides.
    """
    archive = zipfile.ZipFile(io.BytesIO(data))
    root = archive.namelist()[0].partition("/")[0]
    weights: dict[str, torch.Tensor] = {}
    name, file, numbers = "", "", list[int]()
    for opcode, value, _ in pickletools.genops(archive.read(f"{root}/data.pkl")):
        if "GLOBAL" in opcode.name and value not in _PLAIN_TENSORS:
            raise UserError(f"it holds {value or 'an object'}, and only float32 weights are read.")
        if isinstance(value, str) and opcode.name != "GLOBAL":
            name, file = (value if "." in value else name), (value if value.isdigit() else file)
        elif opcode.name == "BINPERSID":
            numbers = []
        elif opcode.name.startswith("BININT") and isinstance(value, int):
            numbers.append(value)
        elif opcode.name == "NEWFALSE":
            offset, *layout = numbers
            shape, strides = layout[: len(layout) // 2], layout[len(layout) // 2 :]
            if strides != [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]:
                raise UserError(f"its tensor {name} is not stored in order.")
            stored = np.frombuffer(archive.read(f"{root}/data/{file}"), "<f4")
            weights[name] = torch.tensor(stored[offset:][: math.prod(shape)].reshape(shape))
    return weights


def _rebuild(weights: dict[str, torch.Tensor], activation: str, given: Mapping[str, Any]) -> Policy:
    for name in weights:
        if not _STOCK_WEIGHT.fullmatch(name):
            raise UserError(f"its layer {name} is no part of a stock MlpPolicy.")
    hidden = [name for name in weights if re.fullmatch(r".*policy_net\.\d+\.weight", name)]
    layers = [name.removesuffix(".weight") for name in hidden] + ["action_net"]
    size = weights[f"{layers[0]}.weight"].shape[1]
    view = next((view for view, known in OBSERVATION_SIZES.items() if known == size), None)
    if view is None or given.get("view", view) != view:
        wanted = given.get("view", "sevens")
        raise UserError(f"its observations have {size} numbers, which is not a {wanted} view.")
    architecture = Architecture("mlp", tuple(len(weights[name]) for name in hidden), activation)
    with torch.random.fork_rng(devices=[]):
        network = build_network(architecture, view)
    ours = [weights[f"{layer}.{part}"] for layer in layers for part in ("weight", "bias")]
    try:
        network.load_state_dict(dict(zip(network.state_dict(), ours, strict=True)))
    except RuntimeError as error:
        raise UserError("its layers do not lead to the 53 actions of sevens.") from error
    return Policy(network.eval(), architecture, Options(**{**given, "view": view}))
