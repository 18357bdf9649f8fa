"""Print, as pip constraints, the lowest version of each dependency that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]

project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
tested = (ROOT / "constraints.txt").read_text().splitlines()
for requirement in project["dependencies"] + project["optional-dependencies"]["onnx"]:
    if not (found := re.match(r"([\w.-]+)>=([\w.]+)", requirement)):
        raise SystemExit(f"{requirement} has no floor. Give it one in pyproject.toml.")
    if found[1] == "torch":  # A second torch would be a download of gigabytes.
        print(next(line for line in tested if line.startswith("torch==")))
    else:
        print(f"{found[1]}=={found[2]}")
