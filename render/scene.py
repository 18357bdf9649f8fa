"""What a rendering shows of a game."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..rules.cards import Card
from ..rules.game import Game


@dataclass(frozen=True)
class Scene:
    """A game with a name for each seat, as `viewer` sees it or else with every hand face up."""

    game: Game
    names: Sequence[str]
    viewer: int | None = None

    def shows(self, seat: int) -> bool:
        """Whether a seat's hand is face up. All are once the game is over."""
        return self.viewer in (None, seat) or self.game.winner is not None

    def name(self, seat: int, width: int = 20) -> str:
        """A seat's name, cut to its last `width` characters, which tell paths apart."""
        name = self.names[seat]
        return name if len(name) <= width else "..." + name[3 - width :]

    @property
    def latest(self) -> Card | None:
        """The card that was laid last."""
        return next((card for _, card in reversed(self.game.history) if card), None)

    @property
    def caption(self) -> str:
        """The last turn, and what the game waits for."""
        game, said = self.game, ""
        if game.history:
            seat, card = game.history[-1]
            said = f"{self.name(seat)} {f'laid {card}' if card else 'passed'}"
        if game.winner is not None:
            return f"{said} and wins."
        waits = f"may lay {' '.join(game.playable)}" if game.playable else "must pass"
        return f"{said}{'. ' if said else ''}{self.name(game.turn)} {waits}."
