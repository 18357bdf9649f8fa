"""What a rendering shows of a game."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..rules.cards import Card, cards_in
from ..rules.game import Game
from .words import counted, ordinal


def is_out(game: Game, seat: int) -> bool:
    """Whether a seat had to pass with no passes left, and so laid out its hand."""
    return bool(game.state.hands[seat] & game.state.table)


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

    def standing(self, seat: int) -> str:
        """A seat's place, or else its passes left. Empty under rules that have neither."""
        game = self.game
        if not game.rules.shows_standing:
            return ""
        if place := game.places[seat]:
            return ("out, " if is_out(game, seat) else "") + ordinal(place)
        if game.rules.passes is None:
            return ""
        return counted(game.passes_left[seat], "pass", "passes")

    @property
    def marked(self) -> int:
        """The seat that stands out: the one on turn, and in the end the winner."""
        return self.game.turn if self.game.winner is None else self.game.winner

    @property
    def stranded(self) -> tuple[Card, ...]:
        """The cards of seats that are out which no run has reached yet."""
        return cards_in(self.game.state.stranded)

    @property
    def latest(self) -> Card | None:
        """The card that was laid last."""
        return next((card for _, card in reversed(self.game.history) if card), None)

    @property
    def caption(self) -> str:
        """The last turn, and what the game waits for or who has won it."""
        game = self.game
        said = [self._last_turn()] if game.history else []
        if game.winner is None:
            said.append(f"{self.name(game.turn)} {self._options()}.")
        elif game.winner != game.turn:
            said.append(f"{self.name(game.winner)} wins.")
        return " ".join(said)

    def _last_turn(self) -> str:
        seat, card = self.game.history[-1]
        deed = f"{self.name(seat)} {f'laid {card}' if card else 'passed'}"
        if seat == self.game.winner:
            return f"{deed} and wins."
        if is_out(self.game, seat):
            return f"{deed} and is out."
        place = self.game.places[seat]
        return f"{deed} and is {ordinal(place)}." if place else f"{deed}."

    def _options(self) -> str:
        if not self.shows(self.game.turn):
            return "is to play"
        if not self.game.playable:
            return "must pass"
        return f"may lay {' '.join(self.game.playable)}{', or pass' if self.game.may_pass else ''}"
