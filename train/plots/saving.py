"""Writing a figure to a file."""

import io
import warnings
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from ...support.errors import UserError
from ...support.option_advice import option
from ...support.outputs import check_output, write_output


def check_file(out: Path) -> None:
    """Refuse a format that is not offered, and a file that is someone's work."""
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"{out} must end in .png, .svg or .pdf. Choose another {option('out')}.")
    check_output(out)


def save(figure: Figure, out: Path, *, quickly: bool = False) -> None:
    """Write a figure in the format that the file's name ends in.

    `quickly` takes a third of the time, but makes no room for a label that is wider than the chart.
    """
    drawn, kind = io.BytesIO(), out.suffix[1:].lower()
    # Publishers refuse Type 3 fonts, and an editor can only change text that is kept as text.
    fonts = mpl.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"})
    with fonts, warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        if quickly:
            figure.set_layout_engine(None)
            figure.savefig(drawn, format=kind, dpi=100, pil_kwargs={"compress_level": 1})
        else:
            figure.savefig(drawn, format=kind, dpi=150, bbox_inches="tight")
    for message in dict.fromkeys(_in_plain_words(str(each.message)) for each in raised):
        warnings.warn(message, stacklevel=1)
    write_output(out, drawn.getvalue())


def _in_plain_words(warning: str) -> str:
    if "missing from font" not in warning:
        return warning
    return "The font lacks some letters of a label. Set font.family in a matplotlibrc file."
