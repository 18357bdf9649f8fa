"""Games between a person at the terminal and agents."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from ..agents.agent import Agent
from ..agents.loading import AgentLike
from ..agents.seating import CALLER, Seating
from ..render.text_table import card_text, table_text
from ..rules.cards import CARDS, Card, card_index
from ..rules.game import Game
from ..rules.game_batch import Games
from ..rules.options import OPENINGS
from ..rules.records import record_line
from ..rules.view import View
from ..support.chance import stream
from ..support.errors import UserError, check_choice
from ..support.files import write_atomically
from .explanations import explain
from .text import cards_text, estimates_table, position_text

YOU = "you"


class _Leave(Exception):
    """The person has asked to stop."""


class Sitting:
    """One person's games against the same opponents, with a running score.

    Players are numbered in order of play from the person, who is 0 and moves on a seat each game.
    """

    def __init__(
        self,
        opponents: Sequence[Agent],
        console: Console,
        adviser: AgentLike,
        seed: int,
        opening: str = "7D",
        record: Path | None = None,
    ) -> None:
        check_choice("opening", opening, OPENINGS)
        self._opponents, self._adviser = opponents, adviser
        self._console = console
        self._seed, self._key, self._opening = seed, stream(seed, "play"), opening
        self._record, self._recorded = record, ""
        self._names = [YOU, *_told_apart([agent.name for agent in opponents])]
        self._wins = [0] * len(self._names)

    def play(self, games: int | None = None) -> None:
        """Play `games` games, or until the person leaves."""
        self._console.print(
            f"{'A seven' if self._opening == 'any' else self._opening} opens. "
            "Then lay a seven, or a card next to a run. First empty hand wins.\n"
            "Playable cards are in [brackets]. Type one, or its number, then Enter.\n"
            f"h gives a hint and q quits. --seed {self._seed} deals these hands again."
        )
        try:
            for number in count():
                self._play_game(number)
                if number + 1 == games or not self._wants_another():
                    break
        except (_Leave, EOFError, KeyboardInterrupt):
            self._console.print("\nGoodbye.", self._score(), sep="\n")
        if self._recorded:
            self._console.print(f"The finished games are in {self._record}.")

    def _play_game(self, number: int) -> None:
        players = len(self._names)
        player_in = (np.arange(players) - number) % players
        names = [self._names[player] for player in player_in]
        games = Games.dealt(self._key, [number], players, self._opening)
        seats = np.where(player_in == 0, CALLER, player_in - 1)[None]
        seating = Seating(games, self._opponents, seats, skip="passes")
        rows, told = games.all_rows(), 0
        self._console.print()
        self._console.rule(f"Game {number + 1}", characters="=", style="green")
        while True:
            seating.run()
            game = games.single(0)
            for seat, card in game.history[told:]:
                self._console.print(_turn_text(names[seat], card, player_in[seat] == 0))
            told = len(game.history)
            if game.winner is not None:
                break
            games.play(rows, self._choose(game, games.views(rows)[0]).action)
            self._console.print()
        self._wins[player_in[game.winner]] += 1
        if self._record:
            self._recorded += record_line(game, names)
            write_atomically(self._record, self._recorded)
        self._show_end(game, names, player_in[game.winner] == 0)
        for agent, faults in zip(self._names[1:], seating.faults.sum(axis=1), strict=True):
            if faults:
                self._console.print(f"{agent} failed on {faults} of its turns and laid at random.")

    def _choose(self, game: Game, view: View) -> Card:
        others = list(zip(self._names, view.hand_sizes, view.ruled_out, strict=True))[1:]
        self._console.print("", position_text(view.table, others, view.hand, view.playable))
        menu = {str(number): card for number, card in enumerate(view.playable, start=1)}
        prompt = _menu_text(menu)
        if len(menu) == 1:
            menu[""] = view.playable[0]
        while True:
            answer = self._read(prompt)
            if answer in ("h", "hint", "?"):
                self._hint(game)
            elif (card := menu.get(answer) or _named_card(answer)) is None:
                self._console.print("Type a playable card or its number, h for a hint, q to quit.")
            elif card in view.playable:
                return card
            else:
                why = "cannot be laid yet" if card in view.hand else "is not in your hand"
                self._console.print(f"{card} {why}.")

    def _hint(self, game: Game) -> None:
        try:
            advice = explain(self._adviser, game)
        except UserError as error:
            self._console.print(f"No hint: {error}")
        else:
            self._console.print(f"Hint: {advice.agent} would lay {advice.choice}.")
            self._console.print(estimates_table(advice))

    def _show_end(self, game: Game, names: Sequence[str], you_won: bool) -> None:
        self._console.print("", table_text(game.table), "", sep="\n")
        for name, hand in zip(names, game.hands, strict=True):
            if hand:
                self._console.print(Text(f"Left with {name}: ") + cards_text(hand))
        outcome = "You win!" if you_won else f"{names[game.turn]} wins."
        self._console.print(f"\n{outcome}", style="bold")
        self._console.print(self._score())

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

    def _score(self) -> Columns:
        wins = (f"{name}: {won}" for name, won in zip(self._names, self._wins, strict=True))
        return Columns(map(Text, ["Score", *wins]), padding=(0, 3))


def _told_apart(names: Sequence[str]) -> list[str]:
    """The names, each with its place after it if another player shares it."""
    return [
        f"{name} #{place}" if [YOU, *names].count(name) > 1 else name
        for place, name in enumerate(names, start=1)
    ]


def _turn_text(name: str, card: Card | None, yours: bool) -> Text:
    if card is None:
        return Text("You pass." if yours else f"{name} passes.", "yellow")
    return Text.assemble("You lay " if yours else f"{name} lays ", card_text(card), ".")


def _menu_text(menu: Mapping[str, Card]) -> Text:
    entries = Text("  ").join(Text(f"{key}=") + card_text(card) for key, card in menu.items())
    return Text.assemble("your move ", entries, " (or Enter)" if len(menu) == 1 else "", " > ")


def _named_card(answer: str) -> Card | None:
    with suppress(UserError):
        return CARDS[card_index(answer)]
    return None
