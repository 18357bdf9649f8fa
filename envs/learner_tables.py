"""Tables with one learner among opponents: the core of the three single-seat environments."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..agents.lineups import (
    ANY_SEAT,
    Opponents,
    OpponentsLike,
    draw_seats,
    is_line_up,
    players_with,
)
from ..agents.seating import CALLER, Seating
from ..render.scene import Scene
from ..rules.bits import count
from ..rules.cards import ACTIONS, PASS
from ..rules.core import PASS_BIT, legal_actions
from ..rules.engine import NO_WINNER, play
from ..rules.observations import write_legal
from ..support.compiled import Flags, Floats, Ints, Rows, kernel
from ..support.errors import UserError
from .tables import Tables, game_options, observe_seat

Masks = NDArray[np.int8]
Info = dict[str, Any]


class Step(NamedTuple):
    """What one move at every table led to."""

    rewards: NDArray[np.float64]
    ended: Flags
    illegal: Flags
    winners: Ints
    """NO_WINNER where the game did not end."""
    cards_left: Ints
    """[tables, seats of the largest table]: zero where the game did not end."""


class LearnerTables(Tables):
    """A batch of games in which the caller plays one seat, by default drawn for each game."""

    def __init__(
        self,
        size: int,
        opponents: OpponentsLike = "smarty",
        seat: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if is_line_up(opponents) and "players" not in options:
            options["players"] = players_with(opponents)
        super().__init__(size, game_options(options, "opponents", "seat"), render_mode)
        _check_seat(seat, min(self.options.sizes))
        self._seat = seat
        self.learner = np.zeros(size, np.int64)
        """The learner's seat at each table."""
        self.players = np.zeros(size, np.int64)
        self.set_opponents(opponents)

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat these opponents from the next deal on. Games in progress keep theirs."""
        self._opponents = Opponents.of(opponents, max(self.options.sizes))
        seats, agents = self.seating.seats, self._opponents.agents
        taken = seats != CALLER
        staying, renumbered = np.unique(seats[taken], return_inverse=True)
        seats[taken] = len(agents) + renumbered
        everyone = agents + [self.seating.agents[index] for index in staying]
        self.seating = Seating(self.games, everyone, seats, self.options.skip)

    def step(self, actions: ArrayLike) -> Step:
        """Make the learner's moves, then the opponents'. A table that has paid out deals anew."""
        self.require_start()
        moves = np.asarray(actions)
        if moves.shape != self.rows.shape or moves.dtype.kind not in "iu":
            raise UserError(
                f"step() takes a whole number for each of the {len(self.rows)} tables, "
                f"not {moves.dtype} of shape {list(moves.shape)}."
            )
        moves, live = moves.astype(np.int64), (~self.paid).nonzero()[0]
        if self.options.illegal == "raise":
            self.refuse_illegal(live, moves[live])
        illegal = _move_all(self.games.state, live, moves)
        if len(live) < len(self.rows):
            self._deal(self.paid.nonzero()[0], None, {})
        self.seating.run(self.rows)
        winners, cards_left = _results(self.games.state, live, self._sizes[-1])
        ended = winners != NO_WINNER
        rewards = np.zeros(len(self.rows))
        if len(over := ended.nonzero()[0]):
            payoffs = self.games.payoffs(over, self.options.reward)
            rewards[over] = payoffs[np.arange(len(over)), self.learner[over]]
            self.paid[over] = True
        if np.count_nonzero(illegal):
            self.warn_of_illegal(depth=3)
        self.show(self.rows)
        return Step(rewards, ended, illegal, winners, cards_left)

    def observe(self, rows: Ints | None = None) -> tuple[Floats, Masks]:
        """The learner's observations and action masks, in new arrays."""
        self.require_start()
        rows = self.rows if rows is None else rows
        return _observe(self.games.state, rows, self.learner, self.observation_size)

    def infos(self, masks: Masks, step: Step | None = None) -> list[Info]:
        """The info of each table on its own."""
        illegal = step.illegal.tolist() if step else [False] * len(masks)
        columns = masks, self.learner.tolist(), self.players.tolist(), illegal
        infos = [
            {"action_mask": mask, "seat": seat, "players": players, "illegal_move": flag}
            for mask, seat, players, flag in zip(*columns, strict=True)
        ]
        if step:
            for row in step.ended.nonzero()[0].tolist():
                left = step.cards_left[row, : infos[row]["players"]].tolist()
                infos[row] |= {"winner": int(step.winners[row]), "cards_left": left}
        return infos

    def _check_reset(self, options: Mapping[str, Any]) -> list[int]:
        hands = super()._check_reset(options)
        _check_seat(options.get("seat"), len(hands) or self._sizes[0])
        return hands

    def _take_seats(self, rows: Ints, options: Mapping[str, Any]) -> None:
        by_default = ANY_SEAT if options.get("hands") is None else 0
        seat = next(s for s in (options.get("seat"), self._seat, by_default) if s is not None)
        self.players[rows] = self.games.state["players"][rows]
        thresholds = self._opponents.thresholds
        draw_seats(self.games.state, rows, int(seat), thresholds, self.learner, self.seating.seats)

    def _scene(self, row: int) -> Scene:
        game = self.games.single(row)
        seats = self.seating.seats[row, : game.players]
        names = ["learner" if i == CALLER else self.seating.agents[i].name for i in seats]
        return Scene(game, names, int(self.learner[row]))


def _check_seat(seat: object, players: int) -> None:
    if seat is not None and not (isinstance(seat, Integral) and 0 <= int(seat) < players):
        raise UserError(f"A table of {players} has seats 0 to {players - 1}, not seat {seat!r}.")


@kernel
def _move_all(games: Rows, rows: Ints, actions: Ints) -> Flags:
    """A game that ended before the learner was asked anything takes one pass."""
    illegal = np.zeros(len(games), np.bool_)
    for row in rows:
        game, action = games[row], actions[row]
        illegal[row] = play(game, action) if game.winner == NO_WINNER else action != PASS
    return illegal


@kernel
def _results(games: Rows, rows: Ints, seats: int) -> tuple[Ints, Ints]:
    winners = np.full(len(games), NO_WINNER)
    cards_left = np.zeros((len(games), seats), np.int64)
    for row in rows:
        winners[row] = games[row].winner
        if winners[row] != NO_WINNER:
            for seat in range(seats):
                cards_left[row, seat] = count(games[row].hands[seat])
    return winners, cards_left


@kernel
def _observe(games: Rows, rows: Ints, seats: Ints, size: int) -> tuple[Floats, Masks]:
    """A finished game allows a pass, so that a learner never samples from an empty mask."""
    observations = np.empty((len(rows), size), np.float32)
    masks = np.zeros((len(rows), ACTIONS), np.int8)
    for i, row in enumerate(rows):
        game = games[row]
        observe_seat(game, seats[row], observations[i])
        write_legal(legal_actions(game) if game.winner == NO_WINNER else PASS_BIT, masks[i])
    return observations, masks
