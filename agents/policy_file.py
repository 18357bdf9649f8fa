"""The policy file: safetensors weights, with a JSON description in the header. Never pickle."""

import warnings
from contextlib import suppress
from pathlib import Path

from ..nets.graph.recipe import Untraceable
from ..nets.kinds.architecture import Architecture
from ..nets.kinds.registry import kind_of
from ..nets.model import Model
from ..nets.tensor_files import parse_tensors, tensor_bytes
from ..rules.options import ENV_VERSION, Options
from ..support.errors import UserError
from ..support.files import read_bytes, read_limited, write_atomically
from ..support.limits import NETWORK_BYTES
from .policy import Policy

POLICY_VERSION = 2
_USERS_KINDS = ("custom", "traced")


def write_policy(policy: Policy, path: Path) -> None:
    """Save a policy, traced if its module is the user's own. The same one gives the same bytes."""
    model = policy.model
    with suppress(Untraceable):
        model = model.traced()
    description = {
        "version": POLICY_VERSION,
        "env_version": ENV_VERSION,
        "architecture": model.kind.architecture.to_json(),
        "options": policy.options.to_json(),
        "training": policy.training,
    }
    write_atomically(path, tensor_bytes(model.weights, description))


def save_policy(policy: Policy, path: Path) -> Path:
    """`write_policy` for a path that a user has chosen."""
    if path.suffix in (".zip", ".py"):
        raise UserError(f"{path} would not be taken for a policy. End its name in .safetensors.")
    if path.exists() and not (path.is_file() and _looks_replaceable(read_bytes(path, 256))):
        raise UserError(f"{path} already exists, and is no policy file. Choose another name.")
    write_policy(policy, path)
    try:
        policy.model.traced()
    except Untraceable as error:
        warnings.warn(
            f"{path} will need your code, because the module uses {error}, which cannot be traced. "
            f"Load it as {path},network=net.py:{policy.architecture.class_name}.",
            stacklevel=3,
        )
    return path


def read_policy(path: Path, network: str | None = None, *, sample: bool = False) -> Policy:
    """Load a policy. One with a custom module needs `network`, the user's own `net.py:Class`."""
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
            f"Add ,network=net.py:{architecture.class_name} to the agent's name."
        )
    try:
        model = Model.stored(kind_of(architecture, options.view, options.rules, network), weights)
    except UserError:
        raise
    except (LookupError, OverflowError, TypeError, ValueError) as error:
        wanted = "the network that its header describes."
        if network:
            wanted = (
                f"{network}: {error}. The class is built as Class(observation_size), so its other "
                "arguments must default to the values that it was trained with."
            )
        raise UserError(f"The weights in {path} do not fit {wanted}") from error
    return Policy(model, architecture, options, training, sample, str(path))


def _looks_replaceable(start: bytes) -> bool:
    """Whether a file that starts so is empty, or a policy file."""
    return not start or start[8:].startswith(b'{"__metadata__":{"sevens":')
