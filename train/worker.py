"""One of the extra processes of `--workers`: `python -m sevens.train.worker FILE RANK COUNT`."""

import os
import sys
import threading
from pathlib import Path

from ..support.errors import UserError


def _end_with_the_leader() -> None:
    """The leader holds the other end of our input, which closes however the leader ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    """Follow the leader until the run ends."""
    threading.Thread(target=_end_with_the_leader, daemon=True).start()
    from .ranks import WorkerLostError, local_ranks
    from .trainer import follow

    meeting, rank, count = sys.argv[1:]
    try:
        with local_ranks(Path(meeting), int(rank), int(count)) as ranks:
            follow(ranks)
    except (KeyboardInterrupt, WorkerLostError):
        pass  # The leader tells the user.
    except UserError as error:
        sys.exit(f"sevens: worker {rank}: {error}")


if __name__ == "__main__":
    main()
