"""How the processes that train one policy exchange numbers."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.errors import UserError


class WorkerLostError(UserError):
    """Another process of the run has ended."""

    def __init__(self) -> None:
        super().__init__("Another worker has stopped. Resume the run from its last checkpoint.")


@dataclass(frozen=True)
class Ranks:
    """This process's place among those that train. Rank 0 alone touches the run folder."""

    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is rank 0."""
        return self.rank == 0

    def add_up(self, array: NDArray[Any]) -> None:
        """Replace a contiguous array by its sum over all ranks. Alone, there is nothing to do."""

    def gather(self, numbers: list[float]) -> NDArray[np.float64]:
        """[ranks, len(numbers)]: every rank's numbers."""
        table = np.zeros((self.count, len(numbers)))
        table[self.rank] = numbers
        self.add_up(table)
        return table

    def broadcast(self, data: bytes, sender: int = 0) -> bytes:
        """One rank's bytes, on every rank."""
        sent = np.zeros(int(self.gather([len(data)])[sender, 0]), np.uint8)
        if self.rank == sender:
            sent[:] = np.frombuffer(data, np.uint8)
        if len(sent):
            self.add_up(sent)
        return sent.tobytes()


class _TorchrunRanks(Ranks):
    def add_up(self, array: NDArray[Any]) -> None:
        import torch

        try:
            torch.distributed.all_reduce(torch.from_numpy(array))
        except RuntimeError as error:
            raise WorkerLostError from error


def torchrun_rank() -> int | None:
    """This process's rank, if `torchrun` has started it beside others."""
    started = int(os.environ.get("WORLD_SIZE", 1)) > 1 and "MASTER_ADDR" in os.environ
    return int(os.environ.get("RANK", 0)) if started else None


@contextmanager
def torchrun_ranks() -> Iterator[Ranks]:
    """Join the other processes that `torchrun` started, if it started this one."""
    if torchrun_rank() is None:
        yield Ranks()
        return
    import torch.distributed as dist

    if sys.platform == "linux" and (interface := _interface_towards(os.environ["MASTER_ADDR"])):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    try:
        with _starting_polite_threads():
            dist.init_process_group("gloo")
    except RuntimeError as error:
        raise UserError(
            "The workers cannot reach each other. On every machine, set GLOO_SOCKET_IFNAME to "
            "the network interface that leads to the others, such as eth0."
        ) from error
    try:
        yield _TorchrunRanks(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()


def _interface_towards(host: str) -> str | None:
    """The network interface by which this machine reaches `host`, which may be itself.

    Gloo would take the address of this machine's own name, and on Debian that is loopback.
    """
    import socket

    import psutil

    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, int(os.environ["MASTER_PORT"])))  # This only looks up the route.
        own = probe.getsockname()[0]
        for interface, addresses in psutil.net_if_addrs().items():
            if any(each.address == own for each in addresses):
                return interface
    return None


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
