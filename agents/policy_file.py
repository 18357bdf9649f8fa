"""The policy file: safetensors weights, with a JSON description in the header. Never pickle."""

import warnings
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from ..nets.graph.recipe import Untraceable
from ..nets.kinds.architecture import Architecture
from ..nets.kinds.registry import kind_of
from ..nets.model import Model
from ..nets.positions import choices
from ..nets.tensor_files import parse_tensors, tensor_bytes
from ..rules.options import ENV_VERSION, Options
from ..support.chance import seeded_generators
from ..support.errors import UserError
from ..support.limits import NETWORK_BYTES
from ..support.outputs import check_output
from ..support.reading import read_bytes, read_limited
from ..support.user_code import names_code
from ..support.writing import write_atomically
from .choosing import TIE

POLICY_VERSION = 3
_HEADER = b'{"__metadata__":{"sevens":'
_USERS_KINDS = ("custom", "traced")
# Stored probes depend on these, and on the positions that `choices` gives.
_PROBE_STEP, _HOPELESS = 8, 10


class Storable(Protocol):
    """What a file keeps of a policy."""

    model: Model
    options: Options
    training: dict[str, Any]
    sample: bool


def policy_bytes(policy: Storable, shown_as: Path | None = None) -> bytes:
    """A policy's file, with a user's module traced. The same policy gives the same bytes.

    If the module cannot be traced, a user is told how to load the file that is `shown_as`.
    """
    model = policy.model
    try:
        model = model.traced()
    except Untraceable as error:
        if shown_as:
            switch = _network_switch(model.kind.architecture, policy.training)
            warnings.warn(
                f"{shown_as} will need your code, because the module uses {error}, which cannot "
                f"be traced. Load it as {shown_as}{switch}.",
                stacklevel=3,
            )
    description = {
        "version": POLICY_VERSION,
        "env_version": ENV_VERSION,
        "architecture": model.kind.architecture.to_json(),
        "options": policy.options.to_json(),
        "training": policy.training,
        "sample": bool(policy.sample),
    }
    if model.kind.architecture.kind in _USERS_KINDS and (probe := _probe(policy.model)):
        description["probe"] = probe
    return tensor_bytes(model.weights, description)


def check_policy_path(path: Path) -> None:
    """Refuse a name that would not load, a run's own policy, and a file that is no policy.

    Any other policy file may be saved over, since `write_output` keeps it under another name.
    """
    if path.suffix in (".zip", ".py", ".toml"):
        raise UserError(f"{path} would not load as a policy. End its name in .safetensors.")
    in_a_run = any((folder / "run.json").exists() for folder in path.parents[:2])
    if in_a_run or not (path.is_file() and read_bytes(path, 256)[8:].startswith(_HEADER)):
        check_output(path, "Choose another name.", kind="policy")


def write_policy(policy: Storable, path: Path) -> None:
    """Write a policy into a run's own folder."""
    write_atomically(path, policy_bytes(policy))


def parse_policy(path: Path, network: str | None = None) -> Storable:
    """What a file holds. One with a custom module needs `network`, the user's `net.py:Class`."""
    data = read_limited(path, NETWORK_BYTES)
    weights, description = parse_tensors(data, path, "policy file", POLICY_VERSION)
    try:
        architecture = Architecture.from_json(description["architecture"])
        options = Options.from_json(description["options"])
        env_version, training = int(description["env_version"]), dict(description["training"])
    except UserError as error:
        raise UserError(f"Cannot load {path}: {error}") from error
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise UserError(f"{path} is not a policy file: its header describes no network.") from error
    if env_version > ENV_VERSION:
        raise UserError(f"{path} was trained on the newer sevens-v{env_version}. Upgrade sevens.")
    if network:
        if architecture.kind not in _USERS_KINDS:
            raise UserError(f"{path} uses a built-in network. Leave out the switch 'network'.")
        architecture = Architecture("custom", class_name=architecture.class_name)
    elif architecture.kind == "custom":
        raise UserError(
            f"{path} uses a network of its own, whose code is imported only if you name it. "
            f"Add {_network_switch(architecture, training)} to the agent's name."
        )
    try:
        model = Model.stored(kind_of(architecture, options.view, options.rules, network), weights)
        probe = _probe(model) if network and "probe" in description else None
        if probe and not _alike(description["probe"], probe):
            raise UserError(
                f"With the weights in {path}, {network} does not play as the module that was "
                "saved. If that had other arguments, or state outside its state_dict, name a "
                "function that builds it as it was."
            )
    except UserError:
        raise
    except (LookupError, OverflowError, TypeError, ValueError) as error:
        wanted = "the network that its header describes."
        if network:
            wanted = (
                f"{network}: {error}. It is called with the observation's size alone. If the "
                "module had other arguments, name a function that builds it with them."
            )
        raise UserError(f"The weights in {path} do not fit {wanted}") from error
    sample = description.get("sample") is True
    return SimpleNamespace(model=model, options=options, training=training, sample=sample)


def _probe(model: Model) -> list[float] | None:
    """What tells a module's code from other code. None if chance decides it, or the module fails.

    A module may fail at a table size that it was not made for.
    """
    with suppress(Exception):
        probe = _shortfalls(model, seed=0)
        return probe if _alike(probe, _shortfalls(model, seed=1)) else None
    return None


def _shortfalls(model: Model, seed: int) -> list[float]:
    """How far the legal actions of some fixed positions score below the best."""
    with seeded_generators(seed):
        logits = model.logits(views := choices(model.kind.rules)[::_PROBE_STEP])
    behind = (logits.max(axis=1, keepdims=True) - logits)[views.action_masks() != 0]
    return [float(f"{each:.4g}") for each in behind.clip(max=_HOPELESS)]


def _alike(probe: list[float], other: list[float]) -> bool:
    """Whether two probes differ by no more than another device's rounding might."""
    return np.allclose(probe, other, rtol=0, atol=0.02 * max(probe, default=0) + TIE)


def _network_switch(architecture: Architecture, training: dict[str, Any]) -> str:
    """The switch that names a module's code: as its run did, if it was trained by one."""
    match training:
        case {"settings": {"network": str(named)}} if names_code(named):
            return f",network={named}"
    return f",network=FILE.py:{architecture.class_name}"
