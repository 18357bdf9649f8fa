"""Writing a figure, over an earlier one only if nobody has changed that since."""

import hashlib
import io
import warnings
import zlib
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from ...support.errors import UserError
from ...support.files import read_bytes, write_atomically
from ...support.spelling import option

# The metadata names the maker, and after it holds a digest of the rest of the file.
_MAKER = b"sevens plot "
_DIGITS = 16
# Each format, and the field of its metadata that names the maker.
_MAKER_FIELDS = {"png": "Software", "svg": "Creator", "pdf": "Creator"}
_LARGEST_PLOT = 2**26


def check_file(out: Path) -> None:
    """Refuse a format that is not offered, and a file that is someone's work."""
    if _format(out) not in _MAKER_FIELDS:
        raise UserError(f"{out} must end in .png, .svg or .pdf. Choose another {option('out')}.")
    if out.exists():
        held = read_bytes(out, _LARGEST_PLOT) if out.is_file() else b""
        if _MAKER not in held or _sealed(held, _format(out)) != held:
            raise UserError(
                f"{out} exists, and is not a plot as this command left it. "
                f"Choose another {option('out')}."
            )


def save(figure: Figure, out: Path) -> None:
    """Write a figure in the format that the file's name ends in."""
    kind, drawn = _format(out), io.BytesIO()
    metadata = {_MAKER_FIELDS[kind]: _MAKER.decode() + "0" * _DIGITS}
    # Publishers refuse Type 3 fonts, and an editor can only change text that is kept as text.
    fonts = mpl.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"})
    with fonts, warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        # The tight box makes room for a label that is wider than the chart.
        figure.savefig(drawn, format=kind, dpi=150, metadata=metadata, bbox_inches="tight")
    for message in dict.fromkeys(_in_plain_words(str(each.message)) for each in raised):
        warnings.warn(message, stacklevel=1)
    write_atomically(out, _sealed(drawn.getvalue(), kind))


def _in_plain_words(warning: str) -> str:
    if "missing from font" not in warning:
        return warning
    return "The font lacks some letters of a label. Set font.family in a matplotlibrc file."


def _sealed(file: bytes, kind: str) -> bytes:
    """A file with the right digest after the maker's name."""
    start = (file.rindex(_MAKER) if kind == "pdf" else file.index(_MAKER)) + len(_MAKER)
    # In a PNG, a checksum of the field follows it.
    before, after = file[:start], file[start + _DIGITS + 4 * (kind == "png") :]
    digest = hashlib.sha256(before + after).hexdigest()[:_DIGITS].encode()
    if kind == "png":
        digest += zlib.crc32(b"tEXtSoftware\0" + _MAKER + digest).to_bytes(4)
    return before + digest + after


def _format(out: Path) -> str:
    return out.suffix[1:].lower()
