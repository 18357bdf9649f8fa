"""A stock MaskablePPO zip as a policy. Nothing in the zip is unpickled."""

import io
import math
import pickletools
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.policy import Policy
from ...nets.kinds.architecture import Architecture
from ...nets.kinds.registry import kind_of
from ...nets.model import Model
from ...rules.decoding import LAYOUTS
from ...rules.options import Options
from ...support.compiled import Floats
from ...support.errors import UserError
from ...support.files import parse_json, read_limited
from ...support.limits import NETWORK_BYTES, TEXT_BYTES, WEIGHTS, Limit
from ...support.spelling import option_set_to

_ACTIVATIONS = {
    "<class 'torch.nn.modules.activation.Tanh'>": "tanh",
    "<class 'torch.nn.modules.activation.ReLU'>": "relu",
}
_PLAIN_TENSORS = {
    "collections OrderedDict",
    "torch._utils _rebuild_tensor_v2",
    "torch FloatStorage",
}
# What reading a broken zip raises. An encrypted one raises RuntimeError.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
)
_STOCK_WEIGHT = re.compile(r"(mlp_extractor\.(policy|value)_net\.\d+|(action|value)_net)\.\w+")


def import_zip(path: Path, options: Mapping[str, Any]) -> Policy:
    """The policy in a zip, trained under `options`. Left out, the view follows from its size."""
    data = read_limited(path, NETWORK_BYTES)
    try:
        with _opened(data) as archive:
            described = parse_json(_member(archive, "data", TEXT_BYTES))
            activation = _activation(described)
            weights = _read_weights(_member(archive, "policy.pth"))
            policy = _rebuild(weights, activation, options)
    except UserError as error:
        raise UserError(f"Cannot import {path}: {error}") from error
    except _DAMAGE as error:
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
        raise UserError("its own features extractor cannot be rebuilt. See Policy.from_module.")
    if "activation_fn" not in arguments:
        return "tanh"
    if arguments["activation_fn"] not in _ACTIVATIONS:
        raise UserError(f"its activation is {arguments['activation_fn']}, not Tanh or ReLU.")
    return _ACTIVATIONS[arguments["activation_fn"]]


def _read_weights(data: bytes) -> dict[str, Floats]:
    """The tensors of a torch.save file, found by reading its pickle's opcodes without running them.

    Each tensor is listed as its name, the name of its data file, a BINPERSID opcode, and then
    whole numbers up to a flag: its offset, its shape and its strides.
    """
    archive, total = _opened(data), 0
    root = archive.namelist()[0].partition("/")[0]
    weights: dict[str, Floats] = {}
    name, file, numbers = "", "", list[int]()
    for opcode, value, _ in pickletools.genops(_member(archive, f"{root}/data.pkl", TEXT_BYTES)):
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
            stored = np.frombuffer(_member(archive, f"{root}/data/{file}"), "<f4")
            WEIGHTS.check(total := total + len(stored))
            weights[name] = stored[offset:][: math.prod(shape)].reshape(shape)
    return weights


def _rebuild(weights: dict[str, Floats], activation: str, given: Mapping[str, Any]) -> Policy:
    for name in weights:
        if not _STOCK_WEIGHT.fullmatch(name):
            raise UserError(f"its layer {name} is no part of a stock MlpPolicy.")
    hidden = [name for name in weights if re.fullmatch(r".*policy_net\.\d+\.weight", name)]
    layers = [name.removesuffix(".weight") for name in hidden] + ["action_net"]
    options = _options(weights[f"{layers[0]}.weight"].shape[1], given)
    architecture = Architecture("mlp", tuple(len(weights[name]) for name in hidden), activation)
    kind = kind_of(architecture, options.view, options.rules)
    ours = [weights[f"{layer}.{part}"] for layer in layers for part in ("weight", "bias")]
    if not all(np.isfinite(array).all() for array in ours):
        raise UserError("some of its weights are not finite numbers.")
    try:
        model = Model.stored(kind, dict(zip(kind.shapes(), ours, strict=True)))
    except ValueError as error:
        raise UserError("its layers do not lead to the 53 actions of sevens.") from error
    return Policy(model, architecture, options)


def _options(size: int, given: Mapping[str, Any]) -> Options:
    """The options as given, with the view whose observations have this size."""
    options = Options(**given)
    view, preset = LAYOUTS.get(size, (None, options.rules))
    if view is None or given.get("view", view) != view:
        wanted = given.get("view", "sevens")
        raise UserError(f"its observations have {size} numbers, which is not a {wanted} view.")
    if preset.shows_standing != options.rules.shows_standing:
        raise UserError(
            f"its observations have {size} numbers, which is not so under the rules "
            f"'{options.rules}'. Name its own, as in {option_set_to('rules', str(preset))}."
        )
    return Options(**{**given, "view": view})


def _opened(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    NETWORK_BYTES.check(sum(member.file_size for member in archive.infolist()))
    return archive


def _member(archive: zipfile.ZipFile, name: str, limit: Limit = NETWORK_BYTES) -> bytes:
    """A file in a zip. No more is unpacked than the zip has owned up to."""
    member = archive.getinfo(name)
    limit.check(member.file_size, name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("other methods cannot be unpacked a piece at a time")
    with archive.open(member) as file:
        return file.read(member.file_size)
