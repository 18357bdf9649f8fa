"""The extra processes of `workers`, each joined to the leader by a pipe in either direction.

A pipe closes however its other end goes, so nobody waits for a worker that has died.
"""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .ranks import Ranks, WorkerLostError
from .stopping import child_process


@dataclass(frozen=True)
class Link:
    """The pipes to one other process."""

    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, array: NDArray[Any]) -> None:
        try:
            self.outgoing.write(array.tobytes())
            self.outgoing.flush()
        except OSError as error:
            raise WorkerLostError from error

    def receive(self, like: NDArray[Any]) -> NDArray[Any]:
        data = self.incoming.read(like.nbytes)
        if len(data) < like.nbytes:
            raise WorkerLostError
        return np.frombuffer(data, like.dtype).reshape(like.shape)


@dataclass(frozen=True)
class PipedRanks(Ranks):
    """Ranks on one machine, which add up through the leader."""

    links: tuple[Link, ...] = ()
    """The leader's to each worker, or a worker's to the leader."""

    def add_up(self, array: NDArray[Any]) -> None:
        if self.leads:
            for link in self.links:
                array += link.receive(array)
            for link in self.links:
                link.send(array)
        else:
            self.links[0].send(array)
            array[...] = self.links[0].receive(array)


@contextmanager
def own_workers(count: int, algorithm: str) -> Iterator[Ranks]:
    """Start `count` - 1 more processes on this machine, and lead them."""
    with ExitStack() as stack:
        links = []
        for rank in range(1, count):
            worker = child_process(
                f"{__package__}.worker_main",
                [rank, count, algorithm],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            stack.callback(_dismiss, worker)
            assert worker.stdout and worker.stdin
            links.append(Link(incoming=worker.stdout, outgoing=worker.stdin))
        yield PipedRanks(rank=0, count=count, links=tuple(links))


def _dismiss(worker: "subprocess.Popen[bytes]") -> None:
    """A worker has nothing to save. It gets a moment to clear up after its opponents."""
    try:
        for pipe in filter(None, (worker.stdout, worker.stdin)):
            with suppress(OSError):
                pipe.close()
        with suppress(subprocess.TimeoutExpired):
            worker.wait(1)
    finally:
        worker.kill()
        worker.wait()
