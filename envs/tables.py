"""What every environment has underneath: tables that deal, take moves and pay out."""

import secrets
import warnings
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from ..agents.seating import CALLER, Seating
from ..render.frames import RENDER_MODES, Frame, render
from ..render.scene import Scene
from ..rules.cards import ACTIONS, PASS, action_name
from ..rules.core import MAX_PLAYERS
from ..rules.game import deal_masks
from ..rules.game_batch import Games
from ..rules.observations import LAID_BY, observation_size, write_observation, write_position
from ..rules.options import Options
from ..rules.view_batch import VIEW, look
from ..support.chance import draws_below, stream
from ..support.compiled import Flags, Floats, Ints, Row, inlined
from ..support.errors import UserError, check_choice, suggestion

ResetOptions = Mapping[str, Any] | None

_GAME_OPTIONS = [field.name for field in fields(Options)] + ["passes", "finish"]
_RESET_OPTIONS = ("hands", "seat", "reset_mask")


def game_options(given: Mapping[str, Any], *others: str) -> Options:
    """An environment's keywords as `Options`. `others` are those that it has taken out already."""
    known = [*_GAME_OPTIONS, *others, "render_mode"]
    for name in given.keys() - _GAME_OPTIONS:
        cure = suggestion(name, known) or f" It takes {', '.join(known)}."
        raise UserError(f"This environment has no option '{name}'.{cure}")
    return Options(**given)


@inlined
def observe_seat(game: Row, seat: int, out: Floats) -> None:
    """Write a seat's observation. Only the history is worth gathering a whole view."""
    if len(out) != LAID_BY:
        out[:] = 0
        view = np.empty(1, VIEW)
        look(game, seat, view[0])
        write_observation(view[0], out)
    else:
        write_position(game.hands[seat], game.table, out)


class Tables:
    """A batch of games in which the caller plays every seat.

    A table's deals follow from the seed and the table's place, however many tables there are.
    """

    def __init__(self, size: int, options: Options, render_mode: str | None) -> None:
        if not isinstance(size, int | np.integer) or size < 1:
            raise UserError(f"num_envs must be a whole number from 1 up, not {size!r}.")
        if render_mode is not None:
            check_choice("render_mode", render_mode, RENDER_MODES)
        self.options = options
        self.render_mode = render_mode
        self.observation_size = observation_size(options.view, options.rules)
        self.games = Games.empty(size)
        self.rows = self.games.all_rows()
        self.seating = Seating(self.games, [], np.full((size, MAX_PLAYERS), CALLER), options.skip)
        self.started = False
        self.paid = np.zeros(size, np.bool_)
        """Which games have ended for the caller. One can be over before its first step."""
        self._sizes = np.array(options.sizes)
        self._key = stream(secrets.randbits(64), "env")
        self._next_game = self.rows << 32
        self._warned = False

    def reset(self, rows: Ints, seed: int | None = None, options: ResetOptions = None) -> None:
        """Start new games in `rows`, and play them up to the caller's first turn."""
        self._deal(rows, seed, options or {})
        if self.seating.agents or self.options.skip != "nothing":
            self.seating.run(rows)
        self.show(rows)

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
            legal = ", ".join(map(_described, np.flatnonzero(masks[wrong]).tolist()))
            raise UserError(
                f"Action {_described(int(actions[wrong]))} is illegal{where}. "
                f"The action mask allows {legal}."
            )

    def warn_of_illegal(self, depth: int) -> None:
        """Say, the first time, that a move was replaced. The user's code is `depth` calls up."""
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An illegal action was replaced by a random legal one; later ones show only in "
                "info['illegal_move']. Use the action mask, or illegal='raise' to stop at one.",
                stacklevel=depth + 1,
            )

    def render(self, row: int) -> Frame:
        """One table, in the render mode."""
        self.require_start()
        if self.render_mode is None:
            warnings.warn("render() draws nothing without a render_mode.", stacklevel=3)
            return None
        return render(self._scene(row), self.render_mode)

    def show(self, rows: Ints) -> None:
        """Print these tables if a human is watching."""
        if self.render_mode == "human":
            for row in rows:
                self.render(row)

    def _deal(self, rows: Ints, seed: int | None, options: Mapping[str, Any]) -> None:
        hands = self._check_reset(options)
        if seed is not None:
            self._key = stream(seed, "env")
            self._next_game[rows] = rows << 32
        numbers = self._next_game[rows]
        self._next_game[rows] += 1
        sizes = self._sizes
        if len(sizes) > 1:
            sizes = sizes[draws_below(~self._key, numbers, len(sizes))]
        self.games.deal(rows, self._key, numbers, sizes, self.options.rules)
        for row in rows if hands else ():
            self.games.restart(row, hands, self.options.rules)
        self.paid[rows] = False
        self.started = True
        self._take_seats(rows, options)

    def _check_reset(self, options: Mapping[str, Any]) -> list[int]:
        """The hands that the options give, if any."""
        # PettingZoo's own test passes the option "options", so an unknown one cannot be an error.
        for name in options.keys() - _RESET_OPTIONS - {"options"}:
            cure = suggestion(str(name), _RESET_OPTIONS) or " It takes 'hands' and 'seat'."
            warnings.warn(f"reset() ignores the option {name!r}.{cure}", stacklevel=5)
        if options.get("hands") is None:
            return []
        hands = deal_masks(options["hands"])
        if len(hands) not in self._sizes:
            raise UserError(
                f"The deal has {len(hands)} hands, but the table seats "
                f"{' or '.join(map(str, self._sizes))}. Make one with players={len(hands)}."
            )
        return hands

    def _take_seats(self, rows: Ints, options: Mapping[str, Any]) -> None:
        """Fill the seats of games that have just been dealt."""

    def _scene(self, row: int) -> Scene:
        game = self.games.single(row)
        return Scene(game, [f"player_{seat}" for seat in range(game.players)])


def _described(action: int) -> str:
    return f"{action} ({action_name(action)})" if 0 <= action < ACTIONS else str(action)
