"""One person's games against agents. The terminal and the browser are two faces of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..agents.agent import Agent, check_rules
from ..agents.seating.loop import Seating
from ..agents.seating.roster import CALLER
from ..agents.shipped import best_agent
from ..agents.solution import check_players
from ..rules.cards import Move, action_index, action_name
from ..rules.game import Game
from ..rules.game_batch import Games
from ..rules.records import Record, record_line
from ..rules.variants import Rules
from ..rules.view import View
from ..support.chance import stream
from ..support.compiled import Ints
from ..support.errors import UserError
from ..support.outputs import write_output
from .explanations import Explanation
from .hints import advice
from .moments import Json, legal_moves, moments
from .words import YOU

PERSON = "you"


class Sitting:
    """One person's games against the same opponents, with a running score. `deal` starts each.

    Players are numbered in order of play from the person, who is 0 and moves on a seat each game.
    """

    def __init__(
        self,
        opponents: Sequence[Agent],
        *,
        rules: Rules,
        seed: int,
        adviser: Agent | None = None,
        games: int | None = None,
        record: Path | None = None,
    ) -> None:
        self.adviser = adviser or best_agent(rules, players=len(opponents) + 1)
        for agent in (*opponents, self.adviser):
            check_rules(agent, rules)
            check_players(agent, len(opponents) + 1)
        self.rules, self.seed, self.record = rules, seed, record
        self.names = [PERSON, *_told_apart([agent.name for agent in opponents])]
        self.score = [0] * len(self.names)
        """Each player's wins. Where places are played, a point for each player left behind."""
        self.finished: list[Record] = []
        self.number = 0
        """Of the latest game, counting from 1."""
        self.has_moved = False
        """Whether the person has made a move of their own in it."""
        self._opponents, self._games, self._key = opponents, games, stream(seed, "play")
        self._advised: dict[tuple[int, int], Explanation] = {}

    @property
    def has_more(self) -> bool:
        """Whether another game may be dealt after this one."""
        return self.number != self._games

    @property
    def seat(self) -> int:
        """Where the person sits in this game."""
        return self.seat_in(self.number)

    def seat_in(self, number: int) -> int:
        """Where the person sits in a game, counting from 1."""
        return (number - 1) % len(self.names)

    @property
    def seated(self) -> list[str]:
        """The name in each seat."""
        return [self.names[player] for player in self._players]

    @property
    def game(self) -> Game:
        """A copy of the latest game."""
        return self._seating.games.single(0)

    @property
    def view(self) -> View:
        """What the person sees."""
        games = self._seating.games
        return games.views(games.all_rows(), self.seat)[0]

    @property
    def legal(self) -> tuple[Move, ...]:
        """The person's moves. There are none at the end, or if an opponent's error stopped play."""
        game = self.game
        return legal_moves(game) if game.turn == self.seat else ()

    @property
    def faults(self) -> list[str]:
        """A sentence for each opponent that has failed in this game."""
        counts = zip(self.names[1:], self._seating.faults.sum(axis=1), strict=True)
        return [f"{name} failed on {n} of its turns and laid at random." for name, n in counts if n]

    def advice(self) -> Explanation:
        """What the adviser makes of the person's position."""
        if not self.legal:
            raise UserError("It is not your turn.")
        return self.advice_on(self.number, len(self.game.history) + 1)

    def advice_on(self, number: int, move: int) -> Explanation:
        """What it makes of a move. Asked again, even an adviser that draws lots says the same."""
        game = self.game if number == self.number else self.finished[number - 1].game
        if (number, move) not in self._advised:
            self._advised[number, move] = advice(self.adviser, game, move)
        played = action_name(game.state.moves[move - 1]) if move <= len(game.history) else None
        return replace(self._advised[number, move], played=played)

    def moments(self) -> list[Json]:
        """The latest game so far, as the person has seen it."""
        return moments(self.game, called(self.seated, self.seat), self.seat)

    def deal(self) -> None:
        """Start the next game, and play until the person has a card to lay."""
        games = Games.dealt(self._key, [self.number], len(self.names), self.rules)
        self.number, self.has_moved = self.number + 1, False
        seats = np.where(self._players == 0, CALLER, self._players - 1)[None]
        self._seating = Seating(games, self._opponents, seats, skip="passes")
        self._go_on()

    def play(self, move: Move) -> None:
        """Make the person's move, and play until there is another card for them to lay."""
        if move not in self.legal:
            raise UserError("That move is not legal now.")
        games = self._seating.games
        games.play(games.all_rows(), action_index(move))
        self.has_moved = True
        self._go_on()

    @property
    def _players(self) -> Ints:
        """The player in each seat."""
        return (np.arange(len(self.names)) - self.seat) % len(self.names)

    def _go_on(self) -> None:
        self._seating.run()
        if (game := self.game).winner is None:
            return
        for player, place in zip(self._players, game.places, strict=True):
            if self.rules.finish == "places" and place:
                self.score[player] += game.players - place
            elif place == 1:
                self.score[player] += 1
        self.finished.append(Record(game, tuple(self.seated)))
        if self.record:
            lines = (record_line(each.game, each.agents) for each in self.finished)
            write_output(self.record, "".join(lines), kind="games")


def called(names: Sequence[str], viewer: int | None) -> list[str]:
    """How sentences name each seat: as at a person's table if the viewer is one, else by number."""
    if viewer is None or names[viewer] != PERSON:
        return [f"Seat {seat}" for seat in range(len(names))]
    return [YOU if seat == viewer else name for seat, name in enumerate(names)]


def _told_apart(names: Sequence[str]) -> list[str]:
    """The names, each with its number after it if another player shares it."""
    return [
        f"{name} #{player}" if [PERSON, *names].count(name) > 1 else name
        for player, name in enumerate(names, start=1)
    ]
