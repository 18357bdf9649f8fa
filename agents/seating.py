"""The one loop that seats agents at tables. Environments, leagues and training all use it."""

from collections.abc import Sequence

import numpy as np

from ..rules.bits import count, lowest
from ..rules.core import NO_WINNER, PASS_BIT, legal_actions, step
from ..rules.engine import luck
from ..rules.game_batch import Games
from ..rules.options import SKIPS
from ..support.compiled import Ints, Rows, kernel
from .agent import Agent, Fault
from .asking import ask
from .heuristics import Heuristic, choose

# In `seats`: a seat that the loop's caller plays itself.
CALLER = -1
_OVER = -2
_NOT_COMPILED = -1


class Seating:
    """Games with an agent in each seat.

    `seats` is int64[games, seats]: an index into `agents`, or `CALLER`. It may be rewritten
    between calls. `skip` says which of the caller's turns are played without asking it.
    """

    def __init__(
        self, games: Games, agents: Sequence[Agent], seats: Ints, skip: str = "forced"
    ) -> None:
        self.games = games
        self.agents = list(agents)
        self.seats = seats
        self.faults = np.zeros((len(agents), len(Fault)), np.int64)
        """How often each agent failed, by kind, in the order of `Fault`."""
        # Both arrays end with the caller's entry, which index CALLER finds.
        self._heuristics = np.array(
            [a.number if isinstance(a, Heuristic) else _NOT_COMPILED for a in agents]
            + [_NOT_COMPILED]
        )
        self._asked_from = np.array(
            [1 if agent.asked_when_forced else 2 for agent in agents] + [SKIPS.index(skip)]
        )

    def run(self, rows: Ints | None = None) -> None:
        """Play until each game, or each of `rows`, is over or waits for the caller."""
        rows = self.games.all_rows() if rows is None else rows
        while len(rows):
            _, rows = self.step(rows)

    def step(self, rows: Ints) -> tuple[Ints, Ints]:
        """Play the compiled seats of `rows`, then ask each agent that is waited for, once.

        Returns the rows that wait for the caller, and the rows in which an agent was asked.
        The other rows are over.
        """
        waiting = _advance(self.games.state, rows, self.seats, self._heuristics, self._asked_from)
        asked = waiting >= 0
        if asked.any():
            for index in np.flatnonzero(np.bincount(waiting[asked])):
                self._ask(int(index), rows[waiting == index])
        return rows[waiting == CALLER], rows[asked]

    def _ask(self, index: int, rows: Ints) -> None:
        answers = ask(self.agents[index], self.games.views(rows))
        for answer in answers[self.games.play(rows, answers)]:
            fault = answer if min(Fault) <= answer < 0 else Fault.ILLEGAL
            self.faults[index, -fault - 1] += 1


@kernel
def _advance(games: Rows, rows: Ints, seats: Ints, heuristics: Ints, asked_from: Ints) -> Ints:
    """Play each game until someone must be asked, and tell who: an agent, CALLER or _OVER.

    A seat that is not compiled is asked when it has `asked_from` options or more, where a pass
    for want of a card is none.
    """
    waiting = np.full(len(rows), _OVER, np.int64)
    for i in range(len(rows)):
        row = rows[i]
        game = games[row]
        while game.winner == NO_WINNER:
            seat = game.turn
            agent = seats[row, seat]
            heuristic, legal = heuristics[agent], legal_actions(game)
            options = count(legal) - (legal == PASS_BIT)
            if heuristic == _NOT_COMPILED and options >= asked_from[agent]:
                waiting[i] = agent
                break
            action = lowest(legal)
            if options > 1:
                hand, passes_left = game.hands[seat], game.passes_left[seat]
                action = choose(heuristic, hand, legal, passes_left, luck(game))
            step(game, action)
    return waiting
