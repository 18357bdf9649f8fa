"""The policy file: safetensors weights, with a JSON description in the header. Never pickle."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ..nets.networks import Architecture, build_network
from ..rules.options import ENV_VERSION, Options
from ..support.errors import UserError, check_version
from ..support.files import read_bytes, write_atomically
from .policy import Policy

POLICY_VERSION = 1
_HEADER_KEY = "sevens"


def write_policy(policy: Policy, path: Path) -> None:
    """Save a policy. The same policy gives the same bytes."""
    description = {
        "version": POLICY_VERSION,
        "env_version": ENV_VERSION,
        "architecture": asdict(policy.architecture),
        "options": policy.options.to_json(),
        "training": policy.training,
    }
    write_atomically(path, tensor_bytes(policy.network.state_dict(), description))


def read_policy(path: Path, network: str | None = None, *, sample: bool = False) -> Policy:
    """Load a policy. One with a custom module needs `network`, the user's own `net.py:Class`."""
    weights, description = parse_tensors(read_bytes(path), path, "policy file", POLICY_VERSION)
    try:
        architecture = Architecture.from_json(description["architecture"])
        options = Options.from_json(description["options"])
        env_version, training = int(description["env_version"]), dict(description["training"])
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is not a policy file: its header describes no network.") from error
    if env_version > ENV_VERSION:
        raise UserError(f"{path} was trained on the newer sevens-v{env_version}. Upgrade sevens.")
    custom = architecture.kind == "custom"
    if custom and not network:
        raise UserError(
            f"{path} uses a network of its own, whose code is imported only if you name it. "
            f"Add ,network=net.py:{architecture.class_name} to the agent's name."
        )
    if network and not custom:
        raise UserError(f"{path} uses a built-in network. Leave out the switch 'network'.")
    try:
        with torch.random.fork_rng(devices=[]):  # Fresh weights must not use up the user's draws.
            built = build_network(architecture, options.view, network)
        built.load_state_dict(weights)
    except (RuntimeError, LookupError, TypeError) as error:
        wanted = network or "the network that its header describes"
        raise UserError(f"The weights in {path} do not fit {wanted}.") from error
    return Policy(built.eval(), architecture, options, training, sample, str(path))


def tensor_bytes(tensors: dict[str, Tensor], description: dict[str, Any]) -> bytes:
    """Tensors as a file, with a description and a checksum. Only finite ones are let through."""
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    if not all(tensor.isfinite().all() for tensor in copies.values()):
        raise UserError(
            "The weights are no longer finite, and were not saved. "
            "Lower the learning rate, or the size of the rewards."
        )
    header = json.dumps(description | {"sha256": _checksum(copies)}, sort_keys=True)
    return safetensors.torch.save(copies, {_HEADER_KEY: header})


def parse_tensors(
    data: bytes, path: Path, what: str, newest: int
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The inverse of `tensor_bytes`. Errors call the data `path`, which should be a `what`."""
    try:
        tensors = safetensors.torch.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        description = dict(json.loads(header["__metadata__"][_HEADER_KEY]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not a sevens {what}. Copy it again.") from error
    check_version(str(path), description.get("version"), newest)
    if description.pop("sha256", None) != _checksum(tensors):
        raise UserError(f"{path} is damaged: its weights fail their checksum. Copy it again.")
    return tensors, description


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
