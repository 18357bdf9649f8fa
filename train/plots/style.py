"""What our Matplotlib figures share."""

from matplotlib.axes import Axes

from ...support.tabular import printable


def plain(text: str) -> str:
    """Users' text, which Matplotlib would read as mathematics between dollar signs."""
    return printable(text).replace("$", r"\$")


def tidy(axes: Axes) -> None:
    """Give a chart a faint grid, and no frame."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
