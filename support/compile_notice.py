"""Telling a person who waits that kernels are being compiled."""

import sys
from dataclasses import dataclass

NOTICE = "sevens: compiling for this machine, which takes some seconds. Later runs start at once."


@dataclass
class _Notice:
    wanted: bool = False
    given: bool = False


_notice = _Notice()


def want_notice() -> None:
    """Give the notice even though standard error is no terminal."""
    _notice.wanted = True


def note_compiling() -> None:
    """Say once that a kernel is not in the cache, on a terminal or in a notebook."""
    watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if (watched or _notice.wanted) and not _notice.given:
        _notice.given = True
        print(NOTICE, file=sys.stderr, flush=True)
