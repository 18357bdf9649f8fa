"""What algorithms that train with torch share: the device, seeds, Adam, and workers' gradients."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ...agents.policy import Policy
from ...nets.compiled.row_sums import sum_rows
from ...nets.kinds.architecture import Weights
from ...nets.networks import build_network
from ...support.chance import stream
from ...support.compiled import Ints
from ...support.errors import UserError
from ..parallel.ranks import Ranks
from .algorithm import Algorithm, Arrays, Batch, Kept, Task


class TorchAlgorithm(Algorithm[Kept]):
    """An algorithm whose networks are torch modules, trained by one Adam."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.device = _usable_device(task.settings.device)
        view, rules, code = task.options.view, task.options.rules, task.settings.network
        with self.own_torch_state(stream(task.settings.seed, "weights")):
            self.network = build_network(task.architecture, view, code, rules)
            self.modules = nn.ModuleDict({"actor": self.network, **self.other_networks()})
        if task.weights is not None:
            self.network.load_state_dict(_tensors(task.weights))
        self.modules.to(self.device).eval()
        self.optimizer = torch.optim.Adam(self.modules.parameters(), eps=1e-5, fused=True)
        self._policy = Policy(self.network, task.architecture, task.options, name="learner")

    def other_networks(self) -> dict[str, nn.Module]:
        """Networks that are trained and saved beside the policy's, with fresh weights."""
        return {}

    @property
    def policy(self) -> Policy:
        return self._policy

    def warm_up(self, batch: Batch) -> None:
        super().warm_up(batch)
        sum_rows(torch.zeros(1, 1, requires_grad=True), torch.tensor([[0]])).backward()

    def state_dict(self) -> Arrays:
        parts = {"learner": self.modules.state_dict()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            parts[f"adam{index}"] = moments
        return {
            f"{part}/{name}": tensor.detach().cpu().numpy()
            for part, tensors in parts.items()
            for name, tensor in tensors.items()
        }

    def load_state_dict(self, state: Arrays) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in _tensors(state).items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor
        try:
            self.modules.load_state_dict(parts.pop("learner"))
        except RuntimeError as error:
            raise ValueError(str(error)) from error
        moments = {int(part.removeprefix("adam")): tensors for part, tensors in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})

    def minibatches_of(self, decisions: int, batch_size: int, ranks: Ranks) -> int:
        """How many minibatches to make of this worker's decisions: as many as every other does."""
        return minibatch_count(ranks.gather([decisions])[:, 0].astype(int).tolist(), batch_size)

    def rows_of(self, array: NDArray[Any], rows: Ints) -> Tensor:
        """Some rows of an array, on the device."""
        return torch.from_numpy(array.take(rows, axis=0)).to(self.device)

    def share_and_clip_gradients(self, ranks: Ranks, max_norm: float) -> None:
        """Replace the gradient by the mean over all workers, then scale that down to `max_norm`."""
        weights = list(self.modules.parameters())
        if ranks.count > 1:
            gradients = [weight.grad for weight in weights if weight.grad is not None]
            flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu() / ranks.count
            ranks.add_up(flat.numpy())
            means = flat.split([gradient.numel() for gradient in gradients])
            for gradient, mean in zip(gradients, means, strict=True):
                gradient.copy_(mean.view_as(gradient))
        nn.utils.clip_grad_norm_(weights, max_norm)

    @contextmanager
    def own_torch_state(self, seed: int) -> Iterator[None]:
        """Use the run's threads and seed, and leave the caller's as they were.

        `torch.manual_seed` would reseed every GPU, so only the generators in use are seeded.
        """
        threads = torch.get_num_threads()
        generators = [torch.default_generator]
        if self.device.type == "cuda":
            generators.append(torch.cuda.default_generators[self.device.index])
        states = [generator.get_state() for generator in generators]
        try:
            torch.set_num_threads(self.settings.threads)
            for generator in generators:
                generator.manual_seed(seed)
            yield
        finally:
            torch.set_num_threads(threads)
            for generator, state in zip(generators, states, strict=True):
                generator.set_state(state)


def minibatch_count(decisions: list[int], batch_size: int) -> int:
    """How many minibatches every worker makes of its decisions; none has under two rows."""
    return min(max(round(sum(decisions) / len(decisions) / batch_size), 1), min(decisions) // 2)


def _tensors(arrays: Weights) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def _usable_device(name: str) -> torch.device:
    if name == "cuda" and "LOCAL_RANK" in os.environ and torch.cuda.is_available():
        name = f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
    try:
        probe = torch.zeros(1, device=name)
        probe.cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).split("\n")[0].split(". ")[0][:80]
        raise UserError(f"The device '{name}' cannot be used ({cause}). Try cpu.") from error
    return probe.device
