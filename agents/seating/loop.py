"""The one loop that seats agents at tables. Environments, leagues and training all use it."""

from collections.abc import Iterator, Sequence
from threading import Event

import numpy as np

from ...rules.game_batch import Games
from ...rules.prefetch import prefetch_ahead
from ...support.compiled import Ints, Rows, kernel
from ..agent import Agent, in_loop
from ..asking import Fault, ask
from ..policy import Policy
from .roster import ASKED, CALLER, Roster, play_on, roster_of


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
        self._skip = skip
        self._take_roster()
        self._asks_agents = ASKED in self._roster.players["strategy"][:CALLER]

    @property
    def roster(self) -> Roster:
        """The compiled players. Like any policy, one of these follows a module that is trained."""
        for policy, net in self._nets:
            if policy.player is not net:
                self._take_roster()
                break
        return self._roster

    def _take_roster(self) -> None:
        self._nets = [(a, a.player) for a in self.agents if isinstance(a, Policy) and in_loop(a)]
        self._roster = roster_of(self.agents, self._skip)

    def run(self, rows: Ints | None = None) -> None:
        """Play until each game, or each of `rows`, is over or waits for the caller."""
        rows = self.games.all_rows() if rows is None else rows
        if not self._asks_agents:
            _advance(self.games.state, rows, self.seats, self.roster)
            return
        while len(rows):
            _, rows = self._step(rows)

    def turns(self, called_off: Event | None = None) -> Iterator[Ints]:
        """Play every game to its end, unless play is called off.

        Whenever games wait for the caller, this yields their rows. It must move in each of them.
        """
        rows = self.games.all_rows()
        while len(rows) and not (called_off and called_off.is_set()):
            waiting, asked = self._step(rows)
            if len(waiting):
                yield waiting
            rows = np.concatenate([waiting, asked])

    def _step(self, rows: Ints) -> tuple[Ints, Ints]:
        """Play the compiled seats of `rows`, then ask each agent that is waited for, once.

        Returns the rows that wait for the caller, and the rows in which an agent was asked.
        The other rows are over.
        """
        waiting = _advance(self.games.state, rows, self.seats, self.roster)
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
def _advance(games: Rows, rows: Ints, seats: Ints, roster: Roster) -> Ints:
    """`play_on` in each of `rows`."""
    waiting = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        prefetch_ahead(games, rows, i)
        waiting[i] = play_on(games[rows[i]], seats, rows[i], roster)
    return waiting
