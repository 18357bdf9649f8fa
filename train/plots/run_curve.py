"""The picture that a run keeps of itself."""

import sys
import warnings

from ...support.errors import UserError
from ..runs.folder import RunFolder
from .groups import read_run

# Loading Matplotlib takes about a twentieth of this.
_SECONDS_WORTH_A_PICTURE = 20


def draw_run(folder: RunFolder) -> None:
    """Draw a run's curve.png, unless the run is so short that Matplotlib would hold it up."""
    run = read_run(folder)
    seconds = max((row.get("time/seconds", 0) for row in run.rows), default=0)
    # Stable-Baselines3 loads Matplotlib anyway, and an earlier picture must not be left stale.
    loaded = "matplotlib.figure" in sys.modules
    worth_it = loaded or seconds >= _SECONDS_WORTH_A_PICTURE or folder.curve.exists()
    if not (worth_it and (run.rivals or run.is_exact)):
        return
    from .curves import run_figure
    from .saving import save

    try:
        save(run_figure(run), folder.curve, quickly=True)
    except UserError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise
        warnings.warn(f"{folder.curve} is locked, and stays as it is.", stacklevel=1)
