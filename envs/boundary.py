"""Checks of what callers hand to an environment. Kernels check nothing, so all of it comes here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from operator import index
from typing import Any

import numpy as np

from ..render.frames import RENDER_MODES
from ..rules.cards import PASS
from ..rules.game import deal_masks
from ..rules.options import Options
from ..rules.variants import RULE_OPTIONS
from ..support.compiled import Flags, Ints
from ..support.errors import UserError, check_choice, suggestion

ResetOptions = Mapping[str, Any] | None

GAME_OPTIONS = [*(field.name for field in fields(Options)), *RULE_OPTIONS]
# PettingZoo's test and Minari's collector hand these down to any environment.
_LIBRARIES_RESET_OPTIONS = {"options", "minari_autoseed"}
_AN_ACTION = "An action is a whole number, a card's index from 0 to 51 or 52 to pass"


class UnknownOptionError(UserError, TypeError):
    """Libraries find out which keywords an environment takes by looking for Python's own error."""


@dataclass(frozen=True)
class Request:
    """What a reset asks of the next game. It leaves to chance whatever is None."""

    hands: list[int] | None = None
    seat: int | None = None


ANY_GAME = Request()


def game_options(given: Mapping[str, Any], others: Sequence[str]) -> Options:
    """An environment's keywords as `Options`. `others` are those that it has taken out already."""
    known = [*GAME_OPTIONS, *others, "render_mode"]
    for name in sorted(given.keys() - GAME_OPTIONS):
        cure = suggestion(name, known) or f" It takes {', '.join(known)}."
        raise UnknownOptionError(
            f"Got an unexpected keyword argument '{name}': "
            f"this environment has no option '{name}'.{cure}"
        )
    return Options(**given)


def as_action(action: Any) -> int:
    """One action of the space, whether or not it is legal."""
    try:
        if 0 <= (number := index(action)) <= PASS:
            return number
    except (TypeError, RuntimeError):
        pass
    raise UserError(f"{_AN_ACTION}, not {brief(action)}.")


def as_actions(actions: object, used: Flags) -> Ints:
    """int64[tables]: a copy of the actions. Those that are `used` are in the space."""
    given = _array(actions)
    if given.shape != used.shape or given.dtype.kind not in "iu":
        raise UserError(
            f"step() takes a whole number for each of the {len(used)} tables, "
            f"not {given.dtype} of shape {list(given.shape)}."
        )
    moves = given.astype(np.int64)
    outside = (moves.view(np.uint64) > PASS) & used  # Unsigned, a negative number is large.
    if np.count_nonzero(outside):
        table = outside.argmax()
        raise UserError(f"{_AN_ACTION}, not {given[table]} as at table {table}.")
    return moves


def as_reset_mask(given: object, tables: int) -> Flags:
    """bool[tables]: which tables to reset."""
    chosen = _array(given)
    if chosen.shape != (tables,) or chosen.dtype != np.bool_:
        raise UserError(f"reset_mask must hold a bool for each of the {tables} tables.")
    return chosen


def as_seat(seat: object, players: int) -> int:
    """A seat of a table of `players`."""
    if not (isinstance(seat, Integral) and 0 <= int(seat) < players):
        raise UserError(
            f"A table of {players} has seats 0 to {players - 1}, not seat {brief(seat)}."
        )
    return int(seat)


def as_request(options: object, game: Options, *others: str) -> Request:
    """The options of a reset, in an environment that takes `others` besides the hands."""
    sizes = game.players
    if options is None:
        return ANY_GAME
    if not isinstance(options, Mapping):
        raise UserError(f"The options of reset() are a dict, not {brief(options)}.")
    known = ["hands", *others]
    for name in sorted(map(str, options.keys() - known - _LIBRARIES_RESET_OPTIONS)):
        cure = suggestion(name, known) or f" It takes {', '.join(known)}."
        raise UserError(f"This environment's reset() has no option {name!r}.{cure}")
    hands, seat = options.get("hands"), options.get("seat")
    if hands is not None and len(hands := deal_masks(hands, game.rules)) not in sizes:
        raise UserError(
            f"The deal has {len(hands)} hands, but the table seats "
            f"{' or '.join(map(str, sizes))}. Make one with players={len(hands)}."
        )
    players = min(sizes) if hands is None else len(hands)
    return Request(hands=hands, seat=None if seat is None else as_seat(seat, players))


def as_render_mode(mode: str | None) -> str | None:
    """A mode of rendering, or None."""
    if mode is not None:
        check_choice("render_mode", mode, RENDER_MODES)
    return mode


def as_keys(given: object) -> tuple[str, str]:
    """The names of an observation's two parts."""
    match given:
        case [str(observation), str(mask)] if observation != mask:
            return observation, mask
    raise UserError(
        "observation_keys are two different names, for the observation and its mask, "
        f"such as ('obs', 'mask'), not {brief(given)}."
    )


def brief(value: object) -> str:
    """A wrong value for a message of one line, or its type where the value is too long."""
    try:
        text = repr(value)
    except ValueError:  # Python refuses to write a number of thousands of digits.
        text = "\n"
    return text if len(text) <= 60 and "\n" not in text else f"this {type(value).__name__}"


def _array(given: object) -> np.ndarray[Any, Any]:
    try:
        return np.asarray(given)
    except (TypeError, ValueError, RuntimeError):  # Ragged lists, and tensors that NumPy refuses.
        return np.zeros(0, object)
