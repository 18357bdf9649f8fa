"""Users' observations back into views, so that any agent can be driven by an environment."""

from dataclasses import astuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.compiled import Flags, Ints, Rows
from ..support.errors import UserError
from .cards import ACTIONS, PASS
from .core import MAX_PLAYERS
from .engine import read_tables
from .observations import (
    HAND,
    HAND_SIZES,
    LAID_BY,
    LAID_WHEN,
    LARGEST_HAND,
    OBSERVATION_SIZES,
    RULED_OUT,
    STANDING,
    STANDING_SCALES,
    TABLE,
    observation_size,
)
from .variants import CONTEST, PRESETS, Rules
from .view_batch import VIEW, Knowledge, Views

# What an observation of each size is taken for, unless the reader knows better.
LAYOUTS = {
    observation_size(view, rules): (view, rules)
    for view in OBSERVATION_SIZES
    for rules in (CONTEST, PRESETS["shichinarabe"])
}
_UNCHANGED = "Give observations as the environment made them: not normalised, stacked or reordered."


def observed_views(
    observations: ArrayLike,
    action_masks: ArrayLike | None,
    view: str | None = None,
    rules: Rules = CONTEST,
    *,
    work_out_masks: bool = False,
) -> Views:
    """The views of seats on turn, as far as their observations tell. This checks all of both.

    Without a `view`, the size of the observations decides it, and the preset.
    """
    seen = _numbers(observations, "Observations")
    if view is None:
        if seen.shape[1] not in LAYOUTS:
            sizes = ", ".join(map(str, sorted(LAYOUTS)))
            raise UserError(f"An observation has one of {sizes} numbers, not {seen.shape[1]}.")
        view, rules = LAYOUTS[seen.shape[1]]
    if seen.shape[1] != (size := observation_size(view, rules)):
        under = "" if rules == CONTEST else f" under the rules '{rules}'"
        raise UserError(f"A {view} observation{under} has {size} numbers, not {seen.shape[1]}.")
    rows = _rows(seen, view, rules)
    playable, may_pass = _legal(rows, rules)
    if action_masks is None and work_out_masks:
        opens = (rows["table"] == 0) & (playable & rules.codes.opening != 0)
        rows["playable"] = np.where(opens, playable & rules.codes.opening, playable)
        rows["may_pass"] = may_pass
    else:
        masks = _masks_for(action_masks, len(seen))
        rows["playable"] = _card_masks(masks, 0)[:, 0]
        rows["may_pass"] = masks[:, PASS] & (may_pass | (rows["playable"] == 0))
        if (wrong := rows["playable"] & ~playable != 0).any():
            raise UserError(
                f"Action mask {wrong.argmax()} allows a card that its observation does not. "
                "Give the environment's own mask, in which 1 stands for a legal action."
            )
    try:
        return Views(rows)
    except UserError:
        raise UserError(f"An observation's parts do not fit each other. {_UNCHANGED}") from None


def _numbers(given: ArrayLike, what: str) -> NDArray[np.float32]:
    """[N, size], from that or from one row."""
    try:
        array = np.atleast_2d(given)
    except (TypeError, ValueError, RuntimeError):  # Ragged lists, and tensors that NumPy refuses.
        array = np.zeros(0, object)
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise UserError(f"{what} must be an array of numbers: one row, or a batch of rows.")
    if not np.isfinite(array).all():
        raise UserError(f"{what} must not hold NaN or infinity.")
    return array


def _masks_for(given: ArrayLike | None, observations: int) -> Flags:
    masks = np.zeros((0, 0)) if given is None else _numbers(given, "Action masks")
    if masks.shape != (observations, ACTIONS):
        raise UserError(f"Each observation needs its action mask of {ACTIONS} flags.")
    if not masks.any(axis=1).all():
        raise UserError("An action mask is empty: that seat is not on turn, or the game is over.")
    if not ((masks == 0) | (masks == 1)).all():
        raise UserError("An action mask holds only 1 for a legal action and 0 for any other.")
    flags: Flags = masks != 0
    return flags


def _rows(seen: NDArray[np.float32], view: str, rules: Rules) -> Rows:
    if not ((seen >= 0) & (seen <= 1)).all():
        raise UserError(f"An observation holds numbers from 0 to 1. {_UNCHANGED}")
    rows = np.zeros(len(seen), VIEW)
    rows["rules"] = astuple(rules.codes)
    rows["hand"], rows["table"] = _card_masks(seen, HAND)[:, 0], _card_masks(seen, TABLE)[:, 0]
    if rules.shows_standing:
        parts = np.split(seen[:, -STANDING:], len(STANDING_SCALES), axis=1)
        names = ("sizes", "passes_left", "places")
        for name, part, scale in zip(names, parts, STANDING_SCALES, strict=True):
            rows[name] = np.rint(part * scale)
        rows["knows"] = Knowledge.STANDING
    if view == "history":
        rows["laid"] = _card_masks(seen, LAID_BY, MAX_PLAYERS)
        rows["ruled_out"] = _card_masks(seen, RULED_OUT, MAX_PLAYERS)
        rows["sizes"] = np.rint(seen[:, HAND_SIZES:RULED_OUT] * LARGEST_HAND)
        when = seen[:, LAID_WHEN : LAID_WHEN + 52]
        rows["order"][:, :52] = np.argsort(np.where(when > 0, when, np.inf), axis=1)
        rows["knows"] = Knowledge.PAST
        if not rules.shows_standing:  # An empty hand has won.
            rows["places"] = (rows["sizes"] == 0) & (rows["laid"] != 0)
    rows["players"] = np.count_nonzero(rows["sizes"] | rows["places"], axis=1)
    return rows


def _card_masks(flags: NDArray[np.generic], start: int, count: int = 1) -> Ints:
    """[N, count]: runs of 52 flags as card masks."""
    runs = flags[:, start : start + 52 * count].reshape(len(flags), count, 52)
    if not ((runs == 0) | (runs == 1)).all():
        raise UserError(f"An observation marks each card with 0 or 1. {_UNCHANGED}")
    return np.asarray((runs != 0) @ (1 << np.arange(52)))


def _legal(rows: Rows, rules: Rules) -> tuple[Ints, Flags]:
    """The playable cards under any opening, and whether a pass is legal."""
    table = np.ascontiguousarray(rows["table"])
    stranded, opened = read_tables(table)
    if rules.passes is None and stranded.any():
        raise UserError(f"An observation's table has a gap in a run. {_UNCHANGED}")
    playable = rows["hand"] & opened
    return playable, (playable == 0) | (rows["passes_left"][:, 0] > 0) & (table != 0)
