"""Playing one agent's games, and pricing each move that another agent would not have made.

A move's worth is the result after it, less the result after the second agent's move, with the
second agent playing on in both cases. After the first agent's move, the second would repeat the
real game up to their next disagreement. So that playout is the next disagreement's, and one
playout each is enough:

    the first agent's game    ----o--------o--------o-----> w3
    the second's playouts          \\-> w0   \\-> w1   \\-> w2
    worths                        w1 - w0  w2 - w1  w3 - w2

A game's worths add up to w3 - w0, and w0 is the result of the second agent's own game.
"""

from dataclasses import dataclass

import numpy as np

from ..agents.asking import ask
from ..agents.seating.loop import Seating
from ..agents.seating.roster import CALLER
from ..league.room import Deals, Room
from ..rules.cards import PASS
from ..rules.core import MAX_PLAYERS
from ..rules.game_batch import Games
from ..support.compiled import Ints, Rows

# The room's agents.
FIRST, SECOND, AMONG = range(3)

CHOICE = np.dtype(
    [
        ("deal", np.int64),  # Counted from the start of its batch.
        ("game", np.int64),
        *((name, np.int64) for name in ("hand", "table", "legal", "stranded")),
        ("sizes", np.int8, MAX_PLAYERS),
        ("passes_left", np.int8),
        ("first", np.int8),  # Each agent's action.
        ("second", np.int8),
        ("second_won", np.int8),  # This and the worth are set only where the actions differ.
        ("worth", np.int8),
    ],
    align=True,
)


@dataclass(frozen=True, kw_only=True)
class Priced:
    """Some deals, each played with the first agent in every seat."""

    choices: Rows
    """A `CHOICE` for each turn on which the first agent had two or more legal actions."""
    disagreements: Rows
    """Those in which the agents differ, game by game and in the order of play."""
    wins: Ints
    """int64[2, D]: how many of each deal's games the first agent won, and the second."""
    faults: Ints
    """int64[3]: how often each of the room's agents failed."""


def price(room: Room, deals: Ints, players: int) -> Priced:
    """Play deals at the tables that `match` sets for one agent among copies of another."""
    batch = Deals(deals, np.where(room.orders(deals, players) == 0, CALLER, AMONG))
    games, seats = room.deal(batch), batch.seats()
    walk = _Walk(room, games, seats)
    choices = walk.to_the_end()
    found = choices[choices["first"] != choices["second"]]
    found = found[np.argsort(found["game"], kind="stable")]
    found["deal"] = found["game"] // players

    won = _won(games, seats)
    goes_on = np.diff(found["game"], append=-1) == 0
    after_first = np.where(goes_on, np.roll(found["second_won"], -1), won[found["game"]])
    found["worth"] = after_first - found["second_won"]
    wins = won.reshape(-1, players).sum(axis=1)
    gaps = np.bincount(found["deal"], found["worth"], len(deals)).astype(np.int64)
    both = np.stack([wins, wins - gaps])
    return Priced(choices=choices, disagreements=found, wins=both, faults=walk.faults)


class _Walk:
    """The first agent's games, with the second looking over its shoulder."""

    def __init__(self, room: Room, games: Games, seats: Ints) -> None:
        self._room, self._games, self._seats = room, games, seats
        self.faults = np.zeros(len(room.agents), np.int64)

    def to_the_end(self) -> Rows:
        """Play the games, and return their choices, whose worths are not yet set."""
        seating = Seating(self._games, self._room.agents, self._seats)
        turns = seating.turns(self._room.threads.called_off)
        found = [np.zeros(0, CHOICE), *map(self._take_turn, turns)]
        self.faults += seating.faults.sum(axis=1)
        return np.concatenate(found)

    def _take_turn(self, rows: Ints) -> Rows:
        views = self._games.views(rows)
        first, second = (ask(each, views) for each in self._room.agents[:AMONG])
        self.faults[:AMONG] += [np.count_nonzero(~views.allows(each)) for each in (first, second)]

        found, seen = np.zeros(len(rows), CHOICE), views.rows
        found["game"], found["stranded"] = rows, self._games.state["stranded"][rows]
        found["legal"] = seen["playable"] | seen["may_pass"] << PASS
        found["passes_left"] = seen["passes_left"][:, 0]
        for name in ("hand", "table", "sizes"):
            found[name] = seen[name]

        differ = np.flatnonzero(first != second)
        forks, seats = self._games.take(rows[differ]), self._seats[rows[differ]]
        self._games.play(rows, first)
        forks.play(forks.all_rows(), second[differ])
        # A random card is laid for a fault, so only the log tells what was played.
        found["first"] = found["second"] = _latest_actions(self._games, rows)
        found["second"][differ] = _latest_actions(forks, forks.all_rows())
        faults = self._room.play_out(forks, np.where(seats == CALLER, SECOND, seats))
        self.faults += faults.sum(axis=1)
        found["second_won"][differ] = _won(forks, seats)
        return found


def _latest_actions(games: Games, rows: Ints) -> Ints:
    actions: Ints = games.state["moves"][rows, games.state["turns"][rows] - 1]
    return actions


def _won(games: Games, seats: Ints) -> Ints:
    """1 for each game that the seat under study won, and 0 for the others."""
    won: Ints = (seats[games.all_rows(), games.state["winner"]] == CALLER).astype(np.int64)
    return won
