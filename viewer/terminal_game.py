"""A sitting at the terminal."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from textwrap import fill

from rich.console import Console, ConsoleOptions
from rich.text import Text

from ..render.text_table import table_text
from ..render.words import ordinal
from ..rules.cards import CARDS, Card, Move, card_index, cards_in
from ..support.errors import UserError
from .hints import reasons
from .moments import Json
from .sitting import Sitting
from .text import cards_text, estimates_table, move_text, position_text
from .words import how_to_play, to_do, what_to_do, why_not


class _Leave(Exception):
    """The person has asked to stop."""


class TerminalGame:
    """Prints a sitting's games, and reads the person's moves."""

    def __init__(self, sitting: Sitting, console: Console) -> None:
        self._sitting, self._console = sitting, console

    def play(self) -> None:
        """Play the sitting's games, or until the person leaves."""
        sitting = self._sitting
        self._console.print(
            *(fill(line, 80) for line in how_to_play(sitting.rules)),
            "Playable cards are in [brackets]. Type one, or its number, then Enter.",
            f"{'p passes, ' if sitting.rules.passes else ''}h gives a hint and q quits.",
            f"--seed {sitting.seed} deals these hands again.",
            sep="\n",
        )
        try:
            self._play_game()
            while sitting.has_more and self._wants_another():
                self._play_game()
        except (_Leave, EOFError, KeyboardInterrupt):
            self._console.print("\nGoodbye.", score_text(sitting), sep="\n")

    def _play_game(self) -> None:
        sitting, told = self._sitting, 0
        self._console.print()
        self._console.rule(f"Game {sitting.number + 1}", characters="=", style="green")
        sitting.deal()
        while True:
            so_far = sitting.moments()
            for moment in so_far[told + 1 :]:
                self._tell_turn(moment)
            told = len(so_far) - 1
            if so_far[-1]["ending"]:
                return self._show_end(so_far[-1]["ending"])
            sitting.play(self._choose())
            self._console.print()

    def _tell_turn(self, moment: Json) -> None:
        mover = moment["mover"]
        name, move = self._sitting.seated[mover], moment["seats"][mover]["latest"]
        yours = mover == self._sitting.seat
        if isinstance(move, Card):
            text = Text.assemble("You lay " if yours else f"{name} lays ", move_text(move), ".")
        else:
            text = Text("You pass." if yours else f"{name} passes.", "yellow")
        self._console.print(text)
        if moment["event"] and (move == "pass" or self._sitting.rules.finish == "places"):
            self._console.print(Text(moment["event"], "bold"))

    def _choose(self) -> Move:
        sitting = self._sitting
        game, view, legal = sitting.game, sitting.view, sitting.legal
        stranded = cards_in(game.state.stranded)
        self._console.print("", position_text(view, sitting.names[1:], game.rules, stranded))
        menu = {"p" if move == "pass" else str(n): move for n, move in enumerate(legal, start=1)}
        prompt = _menu_text(menu)
        if len(menu) == 1:
            menu[""] = legal[0]
        while True:
            answer = self._read(prompt)
            if answer in ("h", "hint", "?"):
                self._hint()
            elif (move := menu.get(answer) or _named_move(answer)) is None:
                self._console.print("Type a playable card or its number, h for a hint, q to quit.")
            elif move in legal:
                return move
            elif move == "pass":
                self._console.print(f"You may not pass now. {what_to_do(game)}")
            else:
                held = move in view.hand
                self._console.print(why_not(move, game) if held else f"{move} is not in your hand.")

    def _hint(self) -> None:
        try:
            advice = self._sitting.advice()
        except UserError as error:
            self._console.print(f"No hint: {error}")
        else:
            would = f"{advice.agent} would {to_do(advice.choice)}"
            self._console.print(f"Hint: {would}. {reasons(advice)}", estimates_table(advice))

    def _show_end(self, ending: str) -> None:
        sitting = self._sitting
        game, names = sitting.game, sitting.seated
        table = table_text(game.rules.deck, game.table, cards_in(game.state.stranded))
        self._console.print("", table, "", sep="\n")
        for name, hand in zip(names, game.hands, strict=True):
            if hand:
                self._console.print(Text(f"Left with {name}: ") + cards_text(hand))
        by_place = sorted(
            (place, name) for place, name in zip(game.places, names, strict=True) if place
        )
        outcome = "You win!" if game.winner == sitting.seat else f"{by_place[0][1]} wins."
        self._console.print(f"\n{outcome}", style="bold")
        self._console.print(ending)
        if sitting.rules.finish == "places":
            places = (f"{ordinal(place)} {name}" for place, name in by_place)
            self._console.print(Roll("Places", list(places)))
        self._console.print(score_text(sitting))
        for fault in sitting.faults:
            self._console.print(fault)

    def _wants_another(self) -> bool:
        while (answer := self._read(Text("Another game? [Y/n] "))) not in ("", "y", "yes"):
            if answer in ("n", "no"):
                return False
            self._console.print("Type y or n.")
        return True

    def _read(self, prompt: Text) -> str:
        try:
            answer = self._console.input(prompt).strip().lower()
        except UnicodeDecodeError:
            return "unreadable"
        if answer in ("q", "quit", "exit"):
            raise _Leave
        return answer


@dataclass(frozen=True)
class Roll:
    """A heading and an entry for each seat: on one line if they fit, and else a seat a line."""

    heading: str
    entries: list[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        line = Text("   ".join([self.heading, *self.entries]))
        fits = line.cell_len <= options.max_width
        yield line if fits else Text("\n  ".join([self.heading, *self.entries]))


def score_text(sitting: Sitting) -> Roll:
    """Each player's score."""
    scores = (f"{name}: {score}" for name, score in zip(sitting.names, sitting.score, strict=True))
    return Roll("Score", list(scores))


def _menu_text(menu: Mapping[str, Move]) -> Text:
    entries = Text("  ").join(Text(f"{key}=") + move_text(move) for key, move in menu.items())
    return Text.assemble("your move ", entries, " (or Enter)" if len(menu) == 1 else "", " > ")


def _named_move(answer: str) -> Move | None:
    with suppress(UserError):
        return "pass" if answer in ("p", "pass") else CARDS[card_index(answer)]
    return None
