"""Observations back into views, so that a policy can be driven by an environment."""

import numpy as np
from numpy.typing import ArrayLike

from ..support.compiled import Ints
from ..support.errors import UserError
from .cards import ACTIONS
from .core import MAX_PLAYERS
from .observations import (
    HAND,
    HAND_SIZES,
    LAID_BY,
    LAID_WHEN,
    LARGEST_HAND,
    OBSERVATION_SIZES,
    RULED_OUT,
    TABLE,
)
from .view_batch import VIEW, Views


def observed_views(observations: ArrayLike, action_masks: ArrayLike, view: str) -> Views:
    """The views of seats on turn, as far as their observations under `view` tell."""
    seen, masks = np.atleast_2d(observations), np.atleast_2d(action_masks)
    if seen.shape[1:] != (size := OBSERVATION_SIZES[view],):
        raise UserError(f"A {view} observation has {size} numbers, not {seen.shape[-1]}.")
    if masks.shape != (len(seen), ACTIONS):
        raise UserError(f"Each observation needs its action mask of {ACTIONS} flags.")
    if not masks.any(axis=1).all():
        raise UserError("An action mask is empty: that seat is not on turn, or the game is over.")
    rows = np.zeros(len(seen), VIEW)
    rows["hand"], rows["table"] = _masks(seen, HAND)[:, 0], _masks(seen, TABLE)[:, 0]
    rows["playable"] = _masks(masks, 0)[:, 0]
    if view == "history":
        rows["laid"] = _masks(seen, LAID_BY, MAX_PLAYERS)
        rows["ruled_out"] = _masks(seen, RULED_OUT, MAX_PLAYERS)
        rows["sizes"] = np.rint(seen[:, HAND_SIZES:RULED_OUT] * LARGEST_HAND)
        rows["players"] = np.count_nonzero(rows["sizes"], axis=1)
        when = seen[:, LAID_WHEN:]
        rows["order"][:, :52] = np.argsort(np.where(when > 0, when, np.inf), axis=1)
    return Views(rows)


def _masks(flags: np.ndarray, start: int, count: int = 1) -> Ints:
    """[N, count]: runs of 52 flags as card masks."""
    runs = flags[:, start : start + 52 * count].reshape(len(flags), count, 52)
    return np.asarray((runs != 0) @ (1 << np.arange(52)))
