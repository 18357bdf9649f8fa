"""Playing cards as small images. Suits are drawn as shapes, so no font needs to have them."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..rules.cards import Card
from .text_table import RED_SUITS

WIDTH, HEIGHT = 56, 76
# Pillow does not smooth shapes, so they are drawn this much larger and then reduced.
ZOOM = 4

_RED, _BLACK, _PAPER, _EDGE, _BLUE = "#c8202c", "#1b1b22", "#fdfcf7", "#77776e", "#274b93"


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's built-in font."""
    return ImageFont.load_default(size)


@cache
def face(card: Card) -> Image.Image:
    """A card face up. Its corner names it even when the next card covers the rest."""
    image, draw = _blank(_PAPER, _EDGE)
    ink = _RED if card.suit in RED_SUITS else _BLACK
    _rank(draw, card, (13, 13), 18, ink)
    _suit(draw, card.suit, 13, 32, 7, ink)
    _suit(draw, card.suit, 40, 53, 12, ink)
    return image.reduce(ZOOM)


@cache
def faded(card: Card) -> Image.Image:
    """A card face up through which the cloth shows."""
    image = face(card).copy()
    image.putalpha(image.getchannel("A").point(lambda opacity: opacity * 3 // 5))
    return image


@cache
def empty_spot(card: Card) -> Image.Image:
    """The mark on the cloth where a card will lie."""
    image, draw = _blank("#00000018", "#ffffff30")
    _rank(draw, card, (WIDTH / 2, 27), 18, "#ffffff48")
    _suit(draw, card.suit, WIDTH / 2, 50, 8, "#ffffff38")
    return image.reduce(ZOOM)


@cache
def back() -> Image.Image:
    """A card face down."""
    image, draw = _blank(_PAPER, _EDGE)
    draw.rounded_rectangle(_inset(4), 3 * ZOOM, _BLUE)
    for x in range(12, WIDTH - 8, 8):
        for y in range(13, HEIGHT - 8, 10):
            _suit(draw, "D", x, y, 4, "#7f9bd6")
    return image.reduce(ZOOM)


def _blank(fill: str, outline: str) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (WIDTH * ZOOM, HEIGHT * ZOOM))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle(_inset(0), 6 * ZOOM, fill, outline, ZOOM)
    return image, draw


def _inset(margin: int) -> tuple[int, int, int, int]:
    return margin * ZOOM, margin * ZOOM, (WIDTH - margin) * ZOOM - 1, (HEIGHT - margin) * ZOOM - 1


def _rank(
    draw: ImageDraw.ImageDraw, card: Card, at: tuple[float, float], size: int, ink: str
) -> None:
    text, where = card[0].replace("T", "10"), (at[0] * ZOOM, at[1] * ZOOM)
    draw.text(where, text, ink, font(size * ZOOM), "mm", stroke_width=1, stroke_fill=ink)


def _suit(draw: ImageDraw.ImageDraw, suit: str, x: float, y: float, size: float, ink: str) -> None:
    """Outlines are complex numbers, from -1 to 1 each way, with the imaginary axis down."""
    turn = np.linspace(0, 2 * np.pi, 60)
    depth = np.cos(np.outer(turn, [1, 2, 3, 4])) @ [13, -5, -2, -1]
    heart = (15 * np.sin(turn) ** 3 - 1j * (depth + 2.5) * 1.1) / 16
    stem = np.array([0.1j, 0.1 + 0.7j, 0.35 + 1j, -0.35 + 1j, -0.1 + 0.7j])
    leaves = [centre + 0.46 * np.exp(1j * turn) for centre in (-0.54j, 0.5 + 0.2j, -0.5 + 0.2j, 0)]
    outlines = {
        "C": [*leaves, stem],
        "D": [np.array([-1.05j, 0.8, 1.05j, -0.8])],
        "H": [heart],
        "S": [heart.real - 0.85j * heart.imag - 0.2j, stem],
    }
    for outline in outlines[suit]:
        points = (complex(x, y) + size * outline) * ZOOM
        draw.polygon([(point.real, point.imag) for point in points], ink)
