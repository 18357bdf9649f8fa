"""Checks of what callers hand to an environment. Kernels check nothing, so all of it comes here."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from operator import index
from typing import Any

import numpy as np

from ..rules.game import deal_masks
from ..rules.options import Options
from ..rules.variants import RULE_OPTIONS
from ..support.compiled import Flags, Ints
from ..support.errors import UserError, suggestion

ResetOptions = Mapping[str, Any] | None

_GAME_OPTIONS = list(dict.fromkeys([*(field.name for field in fields(Options)), *RULE_OPTIONS]))
_RESET_OPTIONS = ("hands", "seat", "reset_mask")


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
    known = [*_GAME_OPTIONS, *others, "render_mode"]
    for name in sorted(given.keys() - _GAME_OPTIONS):
        cure = suggestion(name, known) or f" It takes {', '.join(known)}."
        raise UnknownOptionError(
            f"Got an unexpected keyword argument '{name}': "
            f"this environment has no option '{name}'.{cure}"
        )
    return Options(**given)


def as_action(action: Any) -> int:
    """One action as an integer, whether or not it is legal."""
    try:
        if (number := index(action)).bit_length() < 64:
            return number
    except (TypeError, RuntimeError):
        pass
    raise UserError(
        f"An action is a whole number, a card's index or 52 to pass, not {brief(action)}."
    )


def as_actions(actions: object, tables: int) -> Ints:
    """int64[tables]: a copy of the actions, whether or not they are legal."""
    moves = _array(actions)
    if moves.shape != (tables,) or moves.dtype.kind not in "iu":
        raise UserError(
            f"step() takes a whole number for each of the {tables} tables, "
            f"not {moves.dtype} of shape {list(moves.shape)}."
        )
    return moves.astype(np.int64)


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


def as_request(options: object, game: Options) -> Request:
    """The options of a reset, in an environment with the options `game`."""
    sizes = game.players
    if options is None:
        return ANY_GAME
    if not isinstance(options, Mapping):
        raise UserError(f"The options of reset() are a dict, not {brief(options)}.")
    # PettingZoo's own test passes the option "options", so an unknown one cannot be an error.
    for name in sorted(map(str, options.keys() - _RESET_OPTIONS - {"options"})):
        cure = suggestion(name, _RESET_OPTIONS) or " It takes 'hands' and 'seat'."
        warnings.warn(f"reset() ignores the option {name!r}.{cure}", stacklevel=3)
    hands, seat = options.get("hands"), options.get("seat")
    if hands is not None and len(hands := deal_masks(hands, game.rules)) not in sizes:
        raise UserError(
            f"The deal has {len(hands)} hands, but the table seats "
            f"{' or '.join(map(str, sizes))}. Make one with players={len(hands)}."
        )
    players = min(sizes) if hands is None else len(hands)
    return Request(hands=hands, seat=None if seat is None else as_seat(seat, players))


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
