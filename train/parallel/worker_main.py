"""The program of one of the processes that `workers.own_workers` starts."""

import os
import sys
from contextlib import suppress

from ...support.errors import UserError
from .ranks import WorkerLostError
from .stopping import end_with_parent
from .workers import Link, PipedRanks


def _work(parent: str, rank: str, count: str, algorithm: str) -> None:
    """Follow the leader until the run ends."""
    end_with_parent(int(parent), grace=1)
    # The pipes leave the standard streams, which users' code may read and print to.
    link = Link(incoming=os.fdopen(os.dup(0), "rb"), outgoing=os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        from ..loop import follow
        from ..resolving import algorithm_class

        with suppress(UserError):  # Import it while the leader does, which reports any error.
            algorithm_class(algorithm)
        follow(PipedRanks(rank=int(rank), count=int(count), links=(link,)))
    except (KeyboardInterrupt, WorkerLostError):
        pass  # The leader tells the user.
    except UserError as error:
        sys.exit(f"sevens: worker {rank}: {error}")
    finally:
        with suppress(OSError):
            link.outgoing.close()


if __name__ == "__main__":
    _work(*sys.argv[1:])
