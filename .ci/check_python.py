"""Stop `make` with one line, before any download, if this Python cannot run sevens.

Usage: check_python.py [VERSION]. In .venv, give the version that the user asked for, if any.
This must start on old Pythons too, so it reads pyproject.toml without tomllib.
"""

import platform
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

found = re.search(
    r'requires-python = ">=3\.(\d+),<3\.(\d+)"', (ROOT / "pyproject.toml").read_text()
)
minors = range(int(found.group(1)), int(found.group(2)))
version = f"{sys.version_info.major}.{sys.version_info.minor}"
in_venv = Path(sys.prefix).resolve() == (ROOT / ".venv").resolve()
holder = ".venv holds" if in_venv else f"{sys.executable} is"

if sys.version_info.minor not in minors:
    cure = "Remove .venv, then name" if in_venv else "Name"
    sys.exit(
        f"sevens needs Python 3.{minors[0]} to 3.{minors[-1]}, and {holder} {version}. "
        f"{cure} another, as in: make demo PYTHON=python3.{minors[0]}"
    )
if sys.argv[1:] not in ([], [version]):
    sys.exit(f"{holder} Python {version}, not {sys.argv[1]}. Remove .venv, or leave out PYTHON=.")
if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
    sys.exit(
        f"{holder} Python for Intel Macs, for which torch has no build. "
        "On Apple silicon, use an arm64 Python; otherwise use Linux, as in a container."
    )
