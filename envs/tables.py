"""What every environment has underneath: tables that deal, take moves and pay out."""

import secrets
import warnings
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from ..agents.seating.loop import Seating
from ..agents.seating.roster import CALLER
from ..render.frames import Frame, render
from ..render.scene import Scene
from ..rules.cards import ACTIONS, PASS, action_name
from ..rules.core import MAX_PLAYERS, NO_WINNER
from ..rules.engine import GAME
from ..rules.game_batch import Games, rules_record
from ..rules.observations import observation_size
from ..rules.options import Options
from ..support import limits
from ..support.chance import stream
from ..support.compiled import Flags, Floats, Ints, Rows
from ..support.errors import UserError
from .boundary import ANY_GAME, Request, as_actions, as_render_mode, brief
from .kernels import advance_rows_unchecked, deal_rows, write_results
from .spaces import Masks

Info = dict[str, Any]

# A game, and room for its seats, results and info.
_TABLE_BYTES = GAME.itemsize + 1300


class Seen(NamedTuple):
    """What the caller sees at some tables, in arrays of its own."""

    observations: Floats
    masks: Masks
    seats: Ints
    """The seat that sees it: the one on turn, or once a game is over the caller's first."""

    def replace_rows(self, rows: Ints, newer: "Seen") -> None:
        """Put what is seen at `rows` now in the place of what was."""
        self.observations[rows], self.masks[rows] = newer.observations, newer.masks
        self.seats[rows] = newer.seats


class Moved(NamedTuple):
    """What one move at every table led to."""

    seen: Seen
    illegal: Flags
    ended: Flags
    ended_rows: Ints
    payoffs: Floats
    """[len(ended_rows), 7]: what those games pay each seat."""


class Tables:
    """A batch of games in which the caller plays every seat.

    A table's deals follow from the seed and the table's place, however many tables there are.
    `copies` is how many times over the environment and its caller hold every observation.
    """

    def __init__(
        self, size: int, options: Options, render_mode: str | None, copies: int = 3
    ) -> None:
        size = limits.TABLES.count("num_envs", size)
        self.options = options
        self.render_mode = as_render_mode(render_mode)
        self.observation_size = observation_size(options.view, options.rules)
        needed = size * (_TABLE_BYTES + copies * (4 * self.observation_size + ACTIONS))
        what = f"{size:,} tables with the {options.view} view"
        limits.check_memory(needed, what, "Ask for fewer with num_envs.")
        self.most_players = max(options.players)
        self.games = Games.empty(size)
        self.rows = self.games.all_rows()
        self.seating = Seating(self.games, [], np.full((size, MAX_PLAYERS), CALLER), options.skip)
        self.started = False
        self.seeded = False
        """Without a seed, one is drawn at the first deal, so that earlier copies differ."""
        self.paid = np.zeros(size, np.bool_)
        """Which games have ended for the caller. One can be over before its first step."""
        self.lock = RLock()
        """Held for each call of an environment. Kernels release the GIL, and a game that two of
        them changed at once would be corrupt."""
        self._sizes, self._rules = np.array(options.players), rules_record(options.rules)
        self._key = 0
        self._next_game = self.rows << 32
        self._zeros = np.zeros(self.most_players, np.int64)
        self._warned = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=RLock())

    @property
    def players(self) -> Ints:
        """The size of each table, in a new array."""
        return self.games.state["players"].copy()

    def seed_from(self, generator: np.random.Generator) -> None:
        """Let a draw from `generator` fix every later deal."""
        if not isinstance(generator, np.random.Generator):
            raise UserError(f"np_random must be a numpy.random.Generator, not {brief(generator)}.")
        with self.lock:
            self._seed(self.rows, int(generator.integers(1 << 63)))

    def deal(self, rows: Ints, seed: int | None = None, request: Request = ANY_GAME) -> None:
        """Start new games in `rows`."""
        if seed is not None or not self.seeded:
            self._seed(rows, secrets.randbits(64) if seed is None else seed)
        state, key = self.games.state, self._key
        deal_rows(state, rows, key, self._next_game, self._sizes, self._rules, self.paid)
        if request.hands is not None:
            for row in rows:
                self.games.restart(row, request.hands, self.options.rules)
        self.started = True
        self._take_seats(rows, request)

    def reset(self, rows: Ints, seed: int | None = None, request: Request = ANY_GAME) -> Seen:
        """Start new games in `rows`, and play them up to the caller's first turn."""
        self.deal(rows, seed, request)
        seen = self.observe(rows)
        self.show(rows)
        return seen

    def observe(self, rows: Ints) -> Seen:
        """What the caller sees at `rows`, once they wait for it or are over."""
        self.require_start()
        with self.lock:
            return self._advance(rows, np.zeros(len(rows), np.bool_), rows)[0]

    def move(self, actions: object) -> Moved:
        """Make the caller's moves, and play on to its next. A table that has paid deals anew."""
        self.require_start()
        moves = as_actions(actions, live := ~self.paid)
        if self.options.illegal == "raise":
            self.refuse_illegal(self.rows[live], moves[live])
        if len(idle := self.paid.nonzero()[0]):
            self.deal(idle)
        seen, illegal, over = self._advance(self.rows, live, moves)
        ended = over & live
        rows = ended.nonzero()[0]
        payoffs = self.pay(rows)
        if np.count_nonzero(illegal):
            self.warn_of_illegal(depth=3)
        self.show(self.rows)
        return Moved(seen=seen, illegal=illegal, ended=ended, ended_rows=rows, payoffs=payoffs)

    def pay(self, rows: Ints) -> Floats:
        """float32[len(rows), 7]: what games that are over pay each seat."""
        payoffs = self.games.payoffs(rows, self.options.reward)
        self.paid[rows] = True
        return payoffs

    def advance_into(self, rows: Ints, moving: Flags, actions: Ints, *outputs: Rows) -> None:
        """Run `kernels.advance_rows`, and ask the agents that compiled code cannot play.

        The arrays' types go unchecked, so none may come from a user.
        """
        advance, seating = advance_rows_unchecked(), self.seating
        state, seats = self.games.state, seating.seats
        while advance(state, rows, seats, seating.roster, moving, actions, *outputs):
            seating.run(rows)
            moving = np.zeros_like(moving)

    def results(self, ended_rows: Ints) -> Info:
        """How the games in `ended_rows` came out, in arrays with a blank for every other table."""
        shape = len(self.rows), self.most_players
        winner = np.empty(len(self.rows), np.int64)
        cards_left, places = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        write_results(self.games.state, ended_rows, winner, cards_left, places)
        return {"winner": winner, "cards_left": cards_left, "places": places}

    def first_result(self, ended: bool) -> Info:
        """The `results` of a single table."""
        if ended:
            winner, cards_left, places = self.results(self.rows).values()
            return {"winner": winner.item(), "cards_left": cards_left[0], "places": places[0]}
        return {"winner": NO_WINNER, "cards_left": self._zeros.copy(), "places": self._zeros.copy()}

    def require_start(self) -> None:
        """Refuse to go on before the first deal."""
        if not self.started:
            raise UserError("No cards have been dealt. Call reset() first.")

    def refuse_illegal(self, rows: Ints, actions: Ints) -> None:
        """Raise if one of these moves is illegal, so that none of them is made."""
        masks = self.games.views(rows).action_masks()
        masks[:, PASS] |= self.games.over[rows]
        chosen: Flags = actions[:, None] == np.arange(ACTIONS)
        for wrong in np.flatnonzero(~(masks & chosen).any(axis=1)):
            where = f" at table {rows[wrong]}" if len(self.rows) > 1 else ""
            legal = ", ".join(map(_with_name, np.flatnonzero(masks[wrong]).tolist()))
            raise UserError(
                f"Action {_with_name(int(actions[wrong]))} is illegal{where}. "
                f"The action mask allows {legal}."
            )

    def warn_of_illegal(self, depth: int) -> None:
        """Say, the first time, that a move was replaced. The user's code is `depth` calls up."""
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An illegal action was replaced by a random legal one; later ones show only in "
                "the flag 'illegal_move'. Use the action mask, or illegal='raise' to stop at one.",
                stacklevel=depth + 1,
            )

    def render(self, row: int) -> Frame:
        """One table, in the render mode."""
        self.require_start()
        if self.render_mode is None:
            warnings.warn("render() draws nothing without a render_mode.", stacklevel=3)
            return None
        with self.lock:
            scene = self._scene(row)
        return render(scene, self.render_mode)

    def render_all(self) -> tuple[Frame, ...] | None:
        """Every table, or None in a mode that returns nothing."""
        frames = tuple(map(self.render, range(len(self.rows))))
        return None if frames[0] is None else frames

    def show(self, rows: Ints) -> None:
        """Print these tables if a human is watching."""
        if self.render_mode == "human":
            for row in rows:
                self.render(row)

    def _seed(self, rows: Ints, seed: int) -> None:
        self._key, self.seeded = stream(seed, "env"), True
        self._next_game[rows] = rows << 32

    def _advance(self, rows: Ints, moving: Flags, actions: Ints) -> tuple[Seen, Flags, Flags]:
        """What is seen after these moves, which of them were illegal, and which games are over."""
        count = len(rows)
        seen = Seen(
            observations=np.empty((count, self.observation_size), np.float32),
            masks=np.empty((count, ACTIONS), np.int8),
            seats=np.empty(count, np.int64),
        )
        illegal, over = np.zeros(count, np.bool_), np.empty(count, np.bool_)
        self.advance_into(
            rows, moving, actions, illegal, seen.seats, over, seen.observations, seen.masks
        )
        return seen, illegal, over

    def _take_seats(self, rows: Ints, request: Request) -> None:
        """Fill the seats of games that have just been dealt."""

    def _scene(self, row: int) -> Scene:
        game = self.games.single(row)
        return Scene(game, [f"player_{seat}" for seat in range(game.players)])


def _with_name(action: int) -> str:
    return f"{action} ({action_name(action)})"
