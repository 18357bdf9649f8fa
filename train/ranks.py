"""Several processes that train one policy, under `torchrun` or `--workers`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from numpy.typing import NDArray

from ..support.errors import UserError


class WorkerLostError(UserError):
    """Another process of the run has ended."""


@dataclass(frozen=True)
class Ranks:
    """This process's place among those that train. Rank 0 alone touches the run folder."""

    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is rank 0."""
        return self.rank == 0

    def gather(self, numbers: list[float]) -> NDArray[np.float64]:
        """[ranks, len(numbers)]: every rank's numbers."""
        table = torch.zeros(self.count, len(numbers), dtype=torch.float64)
        table[self.rank] = torch.tensor(numbers, dtype=torch.float64)
        self._add_up(table)
        return table.numpy()

    def from_leader(self, data: bytes) -> bytes:
        """Rank 0's bytes, on every rank."""
        sent = torch.zeros(int(self.gather([len(data)])[0, 0]), dtype=torch.uint8)
        if self.leads:
            sent.numpy()[:] = np.frombuffer(data, np.uint8)
        self._add_up(sent)
        return sent.numpy().tobytes()

    def share_gradients(self, optimizer: torch.optim.Optimizer) -> None:
        """Make every step of `optimizer` use the mean gradient of all ranks."""

        def average(*_: Any) -> None:
            weights = optimizer.param_groups[0]["params"]
            gradients = [weight.grad for weight in weights if weight.grad is not None]
            flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu() / self.count
            self._add_up(flat)
            means = flat.split([gradient.numel() for gradient in gradients])
            for gradient, mean in zip(gradients, means, strict=True):
                gradient.copy_(mean.view_as(gradient))

        if self.count > 1:
            optimizer.register_step_pre_hook(average)

    def _add_up(self, tensor: torch.Tensor) -> None:
        if self.count > 1:
            try:
                dist.all_reduce(tensor)
            except RuntimeError as error:
                raise WorkerLostError(
                    "Another worker has stopped. `sevens train --resume` goes on from the last "
                    "checkpoint."
                ) from error


@contextmanager
def torchrun_ranks() -> Iterator[Ranks]:
    """Join the other processes that `torchrun` started, if it started this one."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "MASTER_ADDR" in os.environ:
        with _joined():
            yield Ranks(dist.get_rank(), dist.get_world_size())
    else:
        yield Ranks()


@contextmanager
def own_workers(count: int) -> Iterator[Ranks]:
    """Start `count` - 1 more processes on this machine, and lead them."""
    with ExitStack() as stack:
        meeting = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "meeting"
        for rank in range(1, count):
            command = [sys.executable, "-P", "-m", f"{__package__}.worker", meeting, rank, count]
            # A worker ends when its input closes. In a session of its own, Ctrl-C misses it.
            stack.enter_context(
                subprocess.Popen(
                    list(map(str, command)), stdin=subprocess.PIPE, start_new_session=True
                )
            )
        yield stack.enter_context(local_ranks(meeting, 0, count))


@contextmanager
def local_ranks(meeting: Path, rank: int, count: int) -> Iterator[Ranks]:
    """Join processes on this machine that find each other through the file `meeting`."""
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    store = dist.FileStore(str(meeting), count)  # type: ignore[attr-defined]
    with _joined(store=store, rank=rank, world_size=count):
        yield Ranks(rank, count)


@contextmanager
def _joined(**how: Any) -> Iterator[None]:
    with _starting_polite_threads():
        dist.init_process_group("gloo", **how)
    try:
        yield
    finally:
        dist.destroy_process_group()


@contextmanager
def _starting_polite_threads() -> Iterator[None]:
    """Threads started meanwhile do not push a running thread off its core when they wake.

    With every core busy, Gloo's threads otherwise stall each exchange by a whole time slice.
    """
    with ExitStack() as stack:
        with suppress(AttributeError, OSError):  # Only Linux has the policy, and may refuse it.
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                stack.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield
