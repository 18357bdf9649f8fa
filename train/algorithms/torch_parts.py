"""The torch side of an algorithm: its device, seeds, modules, and the workers' gradients."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.optim import Optimizer

from ...nets.compiled.row_sums import sum_rows
from ...nets.kinds.architecture import Weights
from ...nets.networks import Network, build_network
from ...nets.torch_modules import arrays_of, load_arrays
from ...support.chance import seeded_generators
from ...support.errors import UserError
from ..parallel.ranks import Ranks
from .batch import Task


class TorchParts:
    """All the modules of an algorithm, on the run's device."""

    def __init__(self, task: Task) -> None:
        self._task, self.device = task, _usable_device(task.settings.device)
        self.modules = nn.ModuleDict()
        self.adam: Optimizer | None = None
        # The one kernel of a backward pass is compiled before the clock starts.
        torch.autograd.backward(
            sum_rows(torch.zeros(1, 1, requires_grad=True), torch.tensor([[0]]))
        )

    def new_network(self, weights: Weights | None = None) -> Network:
        """A network of the run's kind, with these weights or fresh ones."""
        task, options = self._task, self._task.options
        network = build_network(
            task.architecture, options.view, task.settings.network, options.rules
        )
        if weights is not None:
            load_arrays(network, weights)
        return network.to(self.device)

    def take_on(self, network: Network, attributes: Mapping[str, Any]) -> Optimizer:
        """Keep the modules among an algorithm's attributes, and return its optimizer or Adam."""
        self.modules["actor"] = network
        for name, value in attributes.items():
            if isinstance(value, nn.Module) and value is not network:
                # A module's own methods, such as `values`, have the first claim to their names.
                self.modules[f"{name}_" if hasattr(self.modules, name) else name] = value
        self.modules.to(self.device).eval()
        if isinstance(own := attributes.get("optimizer"), Optimizer):
            return own
        self.adam = torch.optim.Adam(self.modules.parameters(), eps=1e-5, fused=True)
        return self.adam

    def tensor(self, array: ArrayLike) -> Tensor:
        """An array on the device, with NumPy's doubles as the floats that modules take."""
        tensor = torch.as_tensor(array, device=self.device)
        return tensor.float() if tensor.dtype == torch.float64 else tensor

    def descend(self, loss: Tensor, optimizer: Optimizer, ranks: Ranks, max_norm: float) -> None:
        """One step of an optimizer."""
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        share_and_clip_gradients(optimizer, ranks, max_norm)
        optimizer.step()

    def state_dict(self) -> Weights:
        """The modules' weights and the state of `adam`."""
        state = {f"learner/{name}": array for name, array in arrays_of(self.modules).items()}
        for index, moments in self.adam.state_dict()["state"].items() if self.adam else ():
            for name, value in moments.items():
                state[f"adam{index}/{name}"] = torch.as_tensor(value).cpu().float().numpy()
        return state

    def load_state_dict(self, state: Weights) -> None:
        """The inverse of `state_dict`."""
        parts: dict[str, dict[str, Any]] = {}
        for key, array in state.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = torch.tensor(array) if "adam" in part else array
        load_arrays(self.modules, parts["learner"])
        moments = {int(part[4:]): each for part, each in parts.items() if part.startswith("adam")}
        if self.adam:
            self.adam.load_state_dict(self.adam.state_dict() | {"state": moments})

    @contextmanager
    def working(self, seed: int, learning: bool = False) -> Iterator[None]:
        """Use the run's threads and this seed for a while, and in `learning` dropout and such."""
        with seeded_generators(seed), ExitStack() as stack:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self._task.settings.threads)
            if self.device.type == "cuda":
                generator = torch.cuda.default_generators[self.device.index]
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
            if learning:
                stack.callback(self.modules.eval)
                self.modules.train()
            yield


def share_and_clip_gradients(optimizer: Optimizer, ranks: Ranks, max_norm: float) -> None:
    """Replace the gradient by the mean over all workers, then scale that down to `max_norm`."""
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    if ranks.count > 1:
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu().float() / ranks.count
        ranks.add_up(flat.numpy())
        means = flat.split([gradient.numel() for gradient in gradients])
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view_as(gradient))
    nn.utils.clip_grad_norm_(weights, max_norm)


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
