"""A stock MaskablePPO zip as a policy. No code in the zip is run."""

import base64
import io
import pickle
import pickletools
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...agents.policy import Policy
from ...agents.sb3_models import saw_our_observations
from ...nets.kinds.architecture import Architecture
from ...nets.kinds.registry import kind_of
from ...nets.model import Model
from ...rules.core import MIN_PLAYERS
from ...rules.decoding import LAYOUTS
from ...rules.options import Options
from ...support.compiled import Floats
from ...support.errors import UserError
from ...support.limits import NETWORK_BYTES, TEXT_BYTES, WEIGHTS, Limit
from ...support.option_advice import option_set_to
from ...support.reading import parse_json, read_limited

_TANH = "<class 'torch.nn.modules.activation.Tanh'>"
_ACTIVATIONS = {_TANH: "tanh", "<class 'torch.nn.modules.activation.ReLU'>": "relu"}
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
# What reading a broken zip raises. An encrypted one raises RuntimeError.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
)
_STOCK_WEIGHT = re.compile(r"(mlp_extractor\.(policy|value)_net\.\d+|(action|value)_net)\.\w+")


def import_zip(path: Path, options: Mapping[str, Any]) -> Policy:
    """The policy in a zip, trained under `options`.

    Left out, the view follows from its size, and the players and the reward stay unknown.
    """
    data = read_limited(path, NETWORK_BYTES)
    try:
        with _opened(data) as archive:
            described = parse_json(_member(archive, "data", TEXT_BYTES))
            activation = _activation(described)
            policy = _rebuild(_weights(_member(archive, "policy.pth")), activation, options)
            _check_observations(described)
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
    arguments = described["policy_kwargs"]
    if arguments.get("features_extractor_class", _FLATTEN) != _FLATTEN:
        raise UserError("its own features extractor cannot be rebuilt. See Policy.from_module.")
    if (activation := arguments.get("activation_fn", _TANH)) not in _ACTIVATIONS:
        raise UserError(f"its activation is {activation}, not Tanh or ReLU.")
    return _ACTIVATIONS[activation]


def _check_observations(described: dict[str, Any]) -> None:
    space, latest = described["observation_space"], described.get("_last_obs")
    if latest:  # An array's numbers are the longest run of bytes in its pickle.
        parts = pickletools.genops(base64.b64decode(latest[":serialized:"]))
        runs = [part for _, part, _ in parts if isinstance(part, bytes | bytearray)]
        latest = np.frombuffer(max(runs, key=len), space["dtype"]).reshape(-1, *space["_shape"])
    bounds = (re.findall(r"-?(?:inf|\d[\d.e+-]*)", space[name]) for name in ("low", "high"))
    low, high = (np.array(numbers, float) for numbers in bounds)
    if not saw_our_observations(low, high, latest, bool(described.get("_last_original_obs"))):
        raise UserError(
            "it learned on observations that VecNormalize or another wrapper had changed, and the "
            "zip does not hold that change. In Python, a model with its VecNormalize can play and "
            "be exported."
        )


def _weights(data: bytes) -> dict[str, Floats]:
    _opened(data)
    try:
        tensors = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError("its policy.pth holds more than weights, and is not read.") from error
    WEIGHTS.check(sum(tensor.numel() for tensor in tensors.values()))
    return {name: tensor.detach().float().numpy() for name, tensor in tensors.items()}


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
    return Policy(model, options=options)


def _options(size: int, given: Mapping[str, Any]) -> Options:
    """The options as given, with the view whose observations have this size."""
    options = Options(**{"players": MIN_PLAYERS, **given})
    view, preset = LAYOUTS.get(size, (None, options.rules))
    if view is None or given.get("view", view) != view:
        wanted = given.get("view", "sevens")
        raise UserError(f"its observations have {size} numbers, which is not a {wanted} view.")
    if preset.shows_standing != options.rules.shows_standing:
        raise UserError(
            f"its observations have {size} numbers, which is not so under the rules "
            f"'{options.rules}'. Name its own, as in {option_set_to('rules', str(preset))}."
        )
    return replace(options, view=view).without(*{"players", "reward"} - given.keys())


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
