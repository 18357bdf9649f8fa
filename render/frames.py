"""A game as text, on the terminal or as a picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.text import Text

from .scene import Scene
from .text_table import card_text, table_text

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}

Frame = str | NDArray[np.uint8] | None

_NAME_WIDTH = 12
_STANDING_WIDTH = len("3 passes")


def render(scene: Scene, mode: str) -> Frame:
    """Plain text for `ansi` and a picture for `rgb_array`. `human` prints the text in colour."""
    if mode == "rgb_array":
        from .picture import picture

        return np.array(picture(scene))
    if mode == "ansi":
        return _text(scene).plain
    Console().print(_text(scene), soft_wrap=True)
    return None


def _text(scene: Scene) -> Text:
    lines = [table_text(scene.game.rules.deck, scene.game.table, scene.stranded), Text()]
    for seat, hand in enumerate(scene.game.hands):
        marked = seat == scene.marked
        label = f"{'>' if marked else ' '} {scene.name(seat, _NAME_WIDTH):<{_NAME_WIDTH}} "
        if scene.game.rules.shows_standing:
            label += f"{scene.standing(seat):<{_STANDING_WIDTH}} "
        cards = [card_text(card) if scene.shows(seat) else Text("##", "blue") for card in hand]
        lines.append(Text.assemble((label, "bold" if marked else ""), Text(" ").join(cards)))
        lines[-1].rstrip()
    return Text("\n").join([*lines, Text(), Text(scene.caption), Text()])
