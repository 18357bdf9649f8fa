"""The views that `predict` makes of observations, and what they may say of the rules."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..rules.decoding import LAYOUTS, observed_views
from ..rules.variants import PRESETS, Rules
from ..rules.view_batch import Views
from .asking import RulesUntold


def views_under(
    rules: Rules | None, observations: ArrayLike, masks: ArrayLike | None, *, work_out_masks: bool
) -> Views:
    """Views of observations in any layout. Without `rules`, they are the contest's or unknown."""
    if rules is None:
        views = observed_views(observations, masks, work_out_masks=work_out_masks)
        return _Untold.unchecked(views.rows) if views.rules.shows_standing else views
    view, _ = LAYOUTS.get(np.atleast_1d(observations).shape[-1], ("contest", rules))
    return observed_views(observations, masks, view, rules, work_out_masks=work_out_masks)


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
