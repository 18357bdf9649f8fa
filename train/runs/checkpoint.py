"""A learner's whole state as one safetensors file."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...nets.kinds.architecture import Architecture
from ...nets.tensor_files import parse_tensors, tensor_bytes
from ...support.errors import UserError
from ...support.option_advice import option
from ..algorithms.algorithm import Arrays
from ..learner import Counters, Learner
from ..parallel.meeting import others_states
from ..resolving import resolve
from ..settings import Settings

CHECKPOINT_VERSION = 2


def checkpoint_bytes(learner: Learner) -> bytes:
    """The algorithm's state, the pool, the counters and what callbacks have changed.

    No generator is saved: every draw follows from the seed and the counters. Of the other
    workers it holds what differs from the leader's, such as their replay buffers.
    """
    arrays = dict(own := learner.algorithm.state_dict())
    for rank, state in enumerate(others_states(learner.ranks), start=1):
        unlike = {k: a for k, a in state.items() if not np.array_equal(a, own.get(k, np.nan))}
        arrays |= {f"worker{rank}/{name}": array for name, array in unlike.items()}
    for index, snapshot in enumerate(learner.opponents.pool):
        weights = snapshot.policy.weights
        arrays |= {f"pool{index}/{name}": array for name, array in weights.items()}
    changes = dict(learner.changes)
    if "opponents" in learner.unsaved:
        del changes["opponents"]
    description = {
        "version": CHECKPOINT_VERSION,
        "architecture": learner.policy.architecture.to_json(),
        "progress": asdict(learner.counters),
        "pool": [[each.steps, each.wins, each.losses] for each in learner.opponents.pool],
        "changes": changes,
        "unsaved": sorted(learner.unsaved),
    }
    return tensor_bytes(arrays, description)


def restore(settings: Settings, data: bytes, path: Path, origin: Path, rank: int = 0) -> Learner:
    """The learner that `checkpoint_bytes` saved. Relative paths count from `origin`."""
    arrays, description = _parse(data, path)
    learner = Learner(
        resolve(settings, origin, Architecture.from_json(description["architecture"]))
    )
    try:
        learner.counters = Counters(**description["progress"])
        for index, (steps, wins, losses) in enumerate(description["pool"]):
            weights = _take_out(arrays, f"pool{index}/")
            snapshot = learner.opponents.add_snapshot(learner.policy, steps, weights)
            snapshot.wins, snapshot.losses = wins, losses
        own = _take_out(arrays, f"worker{rank}/")
        shared = {name: a for name, a in arrays.items() if not re.match(r"worker\d+/", name)}
        learner.algorithm.load_state_dict(shared | own)
    except (ValueError, LookupError, TypeError, RuntimeError) as error:
        raise UserError(
            f"{path} does not fit the run's settings or code. Undo changes to them."
        ) from error
    learner.change(description.get("changes", {}))
    learner.unsaved = set(description.get("unsaved", ()))
    if learner.opponents.uses_pool and not learner.opponents.pool:
        learner.opponents.add_snapshot(learner.policy, learner.counters.steps)
    return learner


def saved_updates(data: bytes, path: Path) -> int:
    """How many updates a checkpoint holds."""
    return int(_parse(data, path)[1]["progress"]["updates"])


def _parse(data: bytes, path: Path) -> tuple[Arrays, dict[str, Any]]:
    arrays, description = parse_tensors(data, path, "checkpoint", CHECKPOINT_VERSION)
    if not description.keys() >= {"architecture", "progress", "pool"}:
        raise UserError(
            f"{path} is not a checkpoint. Start a new run from it with {option('init')}."
        )
    return arrays, description


def _take_out(arrays: Arrays, prefix: str) -> Arrays:
    keys = [key for key in arrays if key.startswith(prefix)]
    return {key.removeprefix(prefix): arrays.pop(key) for key in keys}
