"""The picture that a run keeps of itself."""

import warnings

from ...support.errors import UserError
from ..runs.folder import RunFolder
from .groups import read_run


def draw_run(folder: RunFolder) -> None:
    """Draw a run's curve.png, if it has been evaluated. A viewer that locks it ends no run."""
    run = read_run(folder, "the policy")
    if not (run.rivals or run.is_exact):
        return
    from .curves import curves_figure
    from .saving import save

    try:
        save(curves_figure([run], "steps", run.rivals, []), folder.curve, quickly=True)
    except UserError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise
        warnings.warn(f"{folder.curve} is locked, and stays as it is.", stacklevel=1)
