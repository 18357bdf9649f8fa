"""Tables with one learner among opponents: the core of the three single-seat environments."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import check_rules
from ..agents.seating.lineups import (
    ANY_SEAT,
    Opponents,
    OpponentsLike,
    draw_seats,
    is_line_up,
    players_with,
)
from ..agents.seating.loop import Seating
from ..agents.seating.roster import CALLER
from ..render.scene import Scene
from ..support.compiled import Ints
from .boundary import Request, as_seat, game_options
from .tables import Moved, Tables


class LearnerTables(Tables):
    """A batch of games in which the caller plays one seat, by default drawn for each game.

    `keywords` are the user's, less the `others` that the environment has taken out.
    """

    def __init__(
        self, size: int, keywords: Mapping[str, Any], others: Sequence[str] = (), copies: int = 3
    ) -> None:
        given = dict(keywords)
        opponents, seat = given.pop("opponents", "smarty"), given.pop("seat", None)
        render_mode = given.pop("render_mode", None)
        if is_line_up(opponents) and "players" not in given:
            given["players"] = players_with(opponents)
        options = game_options(given, ["opponents", "seat", *others])
        super().__init__(size, options, render_mode, copies)
        self._seat = None if seat is None else as_seat(seat, min(self.options.players))
        self.learner = np.zeros(len(self.rows), np.int64)
        """The learner's seat at each table."""
        self.set_opponents(opponents)

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat these opponents from the next deal on. Games in progress keep theirs."""
        coming = Opponents.of(opponents, self.most_players)
        for agent in coming.agents:
            check_rules(agent, self.options.rules)
        with self.lock:
            seats = self.seating.seats.copy()
            taken = seats != CALLER
            staying, renumbered = np.unique(seats[taken], return_inverse=True)
            seats[taken] = len(coming.agents) + renumbered
            everyone = coming.agents + [self.seating.agents[index] for index in staying]
            self.seating = Seating(self.games, everyone, seats, self.options.skip)
            self._thresholds = coming.thresholds

    def rewards(self, moved: Moved) -> NDArray[np.float64]:
        """What a move paid the learner at each table."""
        rewards, rows = np.zeros(len(self.rows)), moved.ended_rows
        rewards[rows] = moved.payoffs[np.arange(len(rows)), moved.seen.seats[rows]]
        return rewards

    def _take_seats(self, rows: Ints, request: Request) -> None:
        seat = self._seat if request.seat is None else request.seat
        if seat is None:
            seat = ANY_SEAT if request.hands is None else 0
        draw_seats(self.games.state, rows, seat, self._thresholds, self.learner, self.seating.seats)

    def _scene(self, row: int) -> Scene:
        game = self.games.single(row)
        seats = self.seating.seats[row, : game.players]
        names = ["learner" if i == CALLER else self.seating.agents[i].name for i in seats]
        return Scene(game, names, int(self.learner[row]))
