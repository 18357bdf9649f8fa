"""A game as a picture of a card table."""

from functools import cache

from PIL import Image, ImageDraw, ImageOps

from ..rules.cards import Card, cards_in
from .card_images import HEIGHT, WIDTH, back, empty_spot, face, faded, font
from .scene import Scene
from .words import counted

# Multiples of 16, which video encoders want.
SIZE = (1120, 736)

_RIM = 18
_GAP = 6
_FAN_STEP = 26
_RAISED = 10
_LAYOUT_TOP = 190
_GOLD, _CHALK, _PLATE = "#ffd257", "#f2f0e6", "#0c3a25"


def picture(scene: Scene) -> Image.Image:
    """The suits in the middle, and the seats clockwise from the viewer's at the bottom right."""
    deck, stranded = scene.game.rules.deck, scene.stranded
    image = _cloth(deck).copy()
    draw = ImageDraw.Draw(image)
    for card in scene.game.table:
        _paste(image, faded(card) if card in stranded else face(card), *_spot(card, deck))
    if scene.latest:
        x, y = _spot(scene.latest, deck)
        draw.rounded_rectangle((x - 2, y - 2, x + WIDTH + 1, y + HEIGHT + 1), 8, None, _GOLD, 3)
    players = scene.game.players
    below = players // 2
    for chair in range(players):
        seat = (chair + (scene.viewer or 0)) % players
        if chair < below:
            _seat(image, scene, seat, 1 - (chair + 0.5) / below, cards_y=588, plate_y=688)
        else:
            across = (chair - below + 0.5) / (players - below)
            _seat(image, scene, seat, across, cards_y=84, plate_y=48)
    draw.text((SIZE[0] / 2, 544), scene.caption, _CHALK, font(20), "mm")
    return image


@cache
def _cloth(deck: int) -> Image.Image:
    shade = Image.radial_gradient("L").resize(SIZE, Image.Resampling.BICUBIC)
    felt = ImageOps.colorize(shade, "#23875a", "#0f4a2f")
    inside = (_RIM, _RIM, SIZE[0] - _RIM, SIZE[1] - _RIM)
    cut = Image.new("L", SIZE)
    ImageDraw.Draw(cut).rounded_rectangle(inside, 36, 255)
    image = Image.composite(felt, Image.new("RGB", SIZE, "#5a3820"), cut)
    ImageDraw.Draw(image).rounded_rectangle(inside, 36, None, "#33200f", 3)
    for card in cards_in(deck):
        _paste(image, empty_spot(card), *_spot(card, deck))
    return image


@cache
def _spot(card: Card, deck: int) -> tuple[int, int]:
    suits = sorted({each.suit for each in cards_in(deck)})
    row = suits.index(card.suit) + (4 - len(suits)) / 2
    x = (SIZE[0] - WIDTH) // 2 + (card.rank - 7) * (WIDTH + _GAP)
    return x, _LAYOUT_TOP + round(row * (HEIGHT + _GAP))


def _seat(
    image: Image.Image, scene: Scene, seat: int, across: float, cards_y: int, plate_y: int
) -> None:
    """A fanned hand with its playable cards raised, and a name plate, gold if marked."""
    hand, playable = scene.game.hands[seat], scene.game.playable if scene.shows(seat) else ()
    middle = round(_RIM + across * (SIZE[0] - 2 * _RIM))
    left = middle - (WIDTH + _FAN_STEP * (len(hand) - 1)) // 2
    for position, card in enumerate(hand):
        shown = face(card) if scene.shows(seat) else back()
        _paste(image, shown, left + _FAN_STEP * position, cards_y - _RAISED * (card in playable))
    draw, label = ImageDraw.Draw(image), _plate(scene, seat)
    fill, ink = (_GOLD, _PLATE) if seat == scene.marked else (_PLATE, _CHALK)
    half = draw.textlength(label, font(17)) / 2 + 14
    draw.rounded_rectangle((middle - half, plate_y - 14, middle + half, plate_y + 14), 14, fill)
    draw.text((middle, plate_y), label, ink, font(17), "mm")


def _plate(scene: Scene, seat: int) -> str:
    """A seat's name, with how many cards it holds and its standing."""
    cards = len(scene.game.hands[seat])
    if not scene.game.rules.shows_standing:
        return f"{scene.name(seat)}: {cards or 'winner'}"
    held = counted(cards, "card") if cards else ""
    return f"{scene.name(seat, 12)}: {', '.join(filter(None, [held, scene.standing(seat)]))}"


def _paste(image: Image.Image, card: Image.Image, x: int, y: int) -> None:
    image.paste(card, (x, y), card)
