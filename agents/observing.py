"""The views that `predict` makes of observations, and what they may say of the rules."""

from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..rules.cards import deck_of
from ..rules.core import MAX_PLAYERS
from ..rules.decoding import LAYOUTS, observed_views
from ..rules.variants import PRESETS, Rules
from ..rules.view_batch import Views
from ..support.errors import UserError
from .asking import RulesUntold

_DECKS = sorted((deck_of(s, r) for s in range(1, 5) for r in range(3, 14)), key=int.bit_count)
# Hands that a deck would give less often than this are not from that deck.
_TOO_RARE = 1e-9


def views_under(
    rules: Rules | None, observations: ArrayLike, masks: ArrayLike | None, *, work_out_masks: bool
) -> Views:
    """Views of observations in any layout. Without `rules`, they are the contest's or unknown."""
    if rules is None:
        views = observed_views(observations, masks, work_out_masks=work_out_masks)
        return _Untold.unchecked(views.rows) if views.rules.shows_standing else views
    view, _ = LAYOUTS.get(np.atleast_1d(observations).shape[-1], ("contest", rules))
    return observed_views(observations, masks, view, rules, work_out_masks=work_out_masks)


def check_deck(views: Views) -> None:
    """Refuse views whose hands show a smaller deck than they were taken for. Not all do."""
    held, laid = (int(np.bitwise_or.reduce(views.rows[name])) for name in ("hand", "table"))
    shown = next(deck for deck in _DECKS if not (held | laid) & ~deck).bit_count()
    assumed, cards = int(views.rows["rules"]["deck"].max(initial=0)).bit_count(), held.bit_count()
    # A seat was dealt no more than it holds and sees laid. A position made up by hand may have too
    # few cards as well, so that counts only where they could be a share of the smaller deck.
    seen = np.bitwise_count(views.rows["hand"] | views.rows["table"]).min(initial=assumed)
    too_few = shown // 4 <= seen < assumed // MAX_PLAYERS
    if too_few or comb(shown, cards) < _TOO_RARE * comb(assumed, cards):
        raise UserError(
            f"These observations seem to come from a deck of fewer than {assumed} cards. "
            "Give their rules to predict(), as in suits=2, ranks=6."
        )


class _Untold(Views):
    """Views of observations that end with the standing. Many rules give those, so none is named."""

    @property
    def rules(self) -> Rules:
        raise RulesUntold(
            "This agent reads the rules, and the observations do not tell them. "
            'Give them to predict(), as in rules="shichinarabe" or finish="places".'
        )

    def observations(
        self, view: str = "contest", rules: Rules | None = None
    ) -> NDArray[np.float32]:
        return super().observations(view, rules or PRESETS["shichinarabe"])

    def veiled(self) -> Views:
        return _Untold.unchecked(super().veiled().rows)

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _Untold.unchecked(found.rows) if isinstance(found, Views) else found
