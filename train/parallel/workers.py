"""The extra processes of `workers`, each joined to the leader by a pipe in either direction.

A pipe closes however its other end goes, so nobody waits for a worker that has died.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ...support.errors import UserError
from ..algorithms import algorithm_class
from .ranks import Ranks, WorkerLostError
from .stopping import child_process, end_with_parent


@dataclass(frozen=True)
class _Link:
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
class _PipedRanks(Ranks):
    links: tuple[_Link, ...] = ()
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
                __name__, [rank, count, algorithm], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            stack.callback(_dismiss, worker)
            assert worker.stdout and worker.stdin
            links.append(_Link(incoming=worker.stdout, outgoing=worker.stdin))
        yield _PipedRanks(rank=0, count=count, links=tuple(links))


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


def _work(parent: str, rank: str, count: str, algorithm: str) -> None:
    """Follow the leader until the run ends."""
    end_with_parent(int(parent), grace=1)
    # The pipes leave the standard streams, which users' code may read and print to.
    link = _Link(incoming=os.fdopen(os.dup(0), "rb"), outgoing=os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        from ..loop import follow

        algorithm_class(algorithm)  # Import it while the leader does.
        follow(_PipedRanks(rank=int(rank), count=int(count), links=(link,)))
    except (KeyboardInterrupt, WorkerLostError):
        pass  # The leader tells the user.
    except UserError as error:
        sys.exit(f"sevens: worker {rank}: {error}")
    finally:
        with suppress(OSError):
            link.outgoing.close()


if __name__ == "__main__":
    _work(*sys.argv[1:])
