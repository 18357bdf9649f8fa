"""What the probes share. Like them, it uses only what the release made public."""

import io
import json
import os
import signal
import sys
import zlib
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from sevens.cli import main

PINS = Path(__file__).parent
SAMPLES = PINS.parent / "samples"
STORED = PINS / "stored"
POSITION = "2C KC 9D 3H AH\nC3T\nD7\nH49\nS\n"


def sevens(line, *more):
    """What the command prints, given the words of `line` and then `more`. It must succeed."""
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    with (
        mock.patch.object(sys, "argv", ["sevens", *line.split(), *map(str, more)]),
        mock.patch.dict(os.environ),  # A command sets variables for its libraries.
        redirect_stdout(io.StringIO()) as printed,
    ):
        try:
            main()
        except SystemExit as end:
            assert not end.code, f"sevens {line} ended with {end.code}"
        finally:
            for number, handler in handlers.items():
                if signal.getsignal(number) != handler:
                    signal.signal(number, handler)
    return printed.getvalue()


def sevens_json(line, *more):
    return json.loads(sevens(line, *more, "--json"))


def checksum(observation):
    return f"{zlib.crc32(observation.astype('<f4').tobytes()):08x}"
