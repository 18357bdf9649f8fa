"""A learner's whole state as one safetensors file."""

from dataclasses import asdict
from pathlib import Path

from torch import Tensor

from ..agents.policy_file import parse_tensors, tensor_bytes
from ..nets.networks import Architecture
from ..support.errors import UserError
from .learner import Learner, Progress
from .settings import Settings

CHECKPOINT_VERSION = 1


def checkpoint_bytes(learner: Learner) -> bytes:
    """The networks, the optimizer, the pool and the progress.

    No generator is saved: every draw follows from the seed and the progress.
    """
    parts = {"learner": learner.ppo.policy.state_dict()}
    for index, state in learner.ppo.policy.optimizer.state_dict()["state"].items():
        parts[f"adam{index}"] = state
    for index, snapshot in enumerate(learner.opponents.pool):
        parts[f"pool{index}"] = snapshot.policy.network.state_dict()
    description = {
        "version": CHECKPOINT_VERSION,
        "architecture": asdict(learner.policy.architecture),
        "progress": asdict(learner.progress),
        "pool": [[each.steps, each.wins, each.losses] for each in learner.opponents.pool],
    }
    tensors = {f"{part}/{name}": t for part, state in parts.items() for name, t in state.items()}
    return tensor_bytes(tensors, description)


def restore(settings: Settings, data: bytes, path: Path) -> Learner:
    """The learner that `checkpoint_bytes` saved."""
    tensors, description = parse_tensors(data, path, "checkpoint", CHECKPOINT_VERSION)
    parts: dict[str, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = tensor.clone()
    if "learner" not in parts:
        raise UserError(f"{path} is not a checkpoint. Start a new run from it with --init.")
    learner = Learner(settings, Architecture.from_json(description["architecture"]))
    learner.progress = Progress(**description["progress"])
    try:
        learner.ppo.policy.load_state_dict(parts["learner"])
    except RuntimeError as error:
        raise UserError(f"{path} does not fit the run's settings. Undo changes to them.") from error
    optimizer = learner.ppo.policy.optimizer
    moments = {int(part[4:]): state for part, state in parts.items() if part.startswith("adam")}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    for index, (steps, wins, losses) in enumerate(description["pool"]):
        snapshot = learner.opponents.add_snapshot(learner.policy, steps)
        snapshot.policy.network.load_state_dict(parts[f"pool{index}"])
        snapshot.wins, snapshot.losses = wins, losses
    if learner.opponents.uses_pool and not learner.opponents.pool:
        learner.opponents.add_snapshot(learner.policy, learner.progress.steps)
    return learner
