"""A run's learning curve. Pillow draws it: Matplotlib would add a second to every run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

from ..support.files import atomic_writer
from .runs.progress_table import ProgressTable

_WIDTH, _HEIGHT, _LEGEND_ROW = 1200, 460, 22
_TOP, _BOTTOM = 70, 400
# Pillow smooths no lines, so the picture is drawn this many times too large and then reduced.
_SCALE = 2
_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2")
_GRID, _GREY, _INK = "#e8e8e8", "#808080", "#202020"

Point = tuple[float, float]


@dataclass(frozen=True)
class _Series:
    colour: str
    rows: list[list[float]]
    """A step, a win rate, and the low and high ends of its interval."""


class _Canvas:
    def __init__(self, height: int) -> None:
        self.image = Image.new("RGB", (_SCALE * _WIDTH, _SCALE * height), "white")
        self._draw = ImageDraw.Draw(self.image, "RGBA")

    def line(self, points: Sequence[Point], colour: str, width: int = 1) -> None:
        self._draw.line(_scaled(points), colour, _SCALE * width, joint="curve")

    def band(self, outline: Sequence[Point], colour: str) -> None:
        self._draw.polygon(_scaled(outline), (*ImageColor.getrgb(colour), 50))

    def dot(self, x: float, y: float, colour: str) -> None:
        self._draw.ellipse(_scaled([(x - 3, y - 3), (x + 3, y + 3)]), colour)

    def text(self, x: float, y: float, text: str, anchor: str = "mm", size: int = 14) -> None:
        one_line = " ".join(text.split())
        self._draw.text((_SCALE * x, _SCALE * y), one_line, _INK, _font(size), anchor)


def draw_curve(table: ProgressTable, rivals: Sequence[str], players: int, out: Path) -> None:
    """Win rate by step among each rival: the whole run, and beside it all but step 0."""
    canvas, whole = _Canvas(_HEIGHT + _LEGEND_ROW * len(rivals)), []
    title = f"Win rate at a table of {players}, with 95% intervals"
    canvas.text(_WIDTH / 2, 22, title, size=18)
    for index, (rival, colour) in enumerate(zip(rivals, cycle(_COLOURS), strict=False)):
        columns = (f"eval/{rival}/{part}" for part in ("win_rate", "low", "high"))
        whole.append(_Series(colour, table.series("step", *columns)))
        y = _HEIGHT + _LEGEND_ROW * index
        canvas.line([(70, y), (100, y)], colour, 2)
        canvas.text(108, y, f"among {rival}", "lm")
    later = [_Series(each.colour, each.rows[1:]) for each in whole]
    _draw_panel(canvas, "The whole run", whole, 1 / players, left=70, right=570)
    _draw_panel(canvas, "After step 0", later, 1 / players, left=670, right=1170)
    with atomic_writer(out) as file:
        canvas.image.reduce(_SCALE).save(file, "png", compress_level=1)


def _draw_panel(
    canvas: _Canvas, title: str, series: list[_Series], par: float, *, left: int, right: int
) -> None:
    rows = [row for each in series for row in each.rows]
    last_step = 1.02 * max([10, *(row[0] for row in rows)])
    low, high = min([par, *(row[2] for row in rows)]), max([par, *(row[3] for row in rows)])
    margin = max(high - low, 0.01) / 20
    low, high = low - margin, high + margin

    def at(step: float, rate: float) -> Point:
        across, up = step / last_step, (rate - low) / (high - low)
        return left + across * (right - left), _BOTTOM - up * (_BOTTOM - _TOP)

    for rate in _round_numbers(low, high):
        canvas.line([at(0, rate), at(last_step, rate)], _GRID)
        canvas.text(left - 8, at(0, rate)[1], f"{100 * rate:.4g}%", "rm")
    for step in _round_numbers(0, last_step):
        canvas.line([at(step, low), at(step, high)], _GRID)
        canvas.text(at(step, low)[0], _BOTTOM + 14, _abbreviated(step))
    canvas.line([(left, _TOP), (left, _BOTTOM), (right, _BOTTOM)], _INK)
    canvas.text((left + right) / 2, _TOP - 14, title, size=16)
    canvas.text((left + right) / 2, _BOTTOM + 36, "decisions")
    par_y = at(0, par)[1]
    for dash in range(left, right, 10):
        canvas.line([(dash, par_y), (dash + 6, par_y)], _GREY)
    canvas.text(right + 3, par_y, "par", "lm", size=13)
    for each in series:
        if len(each.rows) > 1:
            lows = [at(step, rate) for step, _, rate, _ in each.rows]
            highs = [at(step, rate) for step, _, _, rate in each.rows]
            canvas.band(lows + highs[::-1], each.colour)
            canvas.line([at(step, rate) for step, rate, _, _ in each.rows], each.colour, 2)
        for step, rate, _, _ in each.rows:
            x, y = at(step, rate)
            canvas.dot(x, y, each.colour)


def _round_numbers(low: float, high: float) -> list[float]:
    """Three to seven evenly spaced numbers in a range, 1, 2 or 5 times a power of ten apart."""
    power = 10.0 ** math.floor(math.log10((high - low) / 7))
    gap = next(power * times for times in (1, 2, 5, 10) if power * times >= (high - low) / 7)
    return [gap * n for n in range(math.ceil(low / gap), math.floor(high / gap) + 1)]


def _abbreviated(number: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g} {letter}"
    return f"{number:g}"


def _scaled(points: Sequence[Point]) -> list[Point]:
    return [(_SCALE * x, _SCALE * y) for x, y in points]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Matplotlib's font, which has more alphabets than Pillow's."""
    package = find_spec("matplotlib")
    file = Path((package and package.origin) or "").parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    if file.exists():
        return ImageFont.truetype(file, _SCALE * size, layout_engine=ImageFont.Layout.BASIC)
    return ImageFont.load_default(_SCALE * size)
