"""Fail if files of the package import each other in a circle, even lazily or only for types."""

import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp

sys.path.insert(0, str(Path.cwd()))  # `make lint` runs this beside a link named `sevens`.
graph = grimp.build_graph("sevens", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    TopologicalSorter(imports).prepare()
except CycleError as error:
    sys.exit("These import each other in a circle: " + " <- ".join(error.args[1]))
