"""`sleuth`: search over redeals that are weighed by what the opponents have chosen to do."""

from dataclasses import replace

import numpy as np

from ...rules.variants import Rules
from ...rules.view_batch import Knowledge
from ...support.errors import UserError
from ..agent import Agent, in_loop
from ..shipped import best_agent, built_in
from .monte_carlo import (
    REDEALS,
    UNIFORM,
    Method,
    Searcher,
    check_redeals,
)
from .posterior import MODEL

# The standard errors by which a move must lead the base's. A guessed model may mislead, and among
# opponents that no model describes a lower bar loses more than it gains.
_LEAD_IF_TOLD, _LEAD_IF_GUESSING = 1.0, 1.5

# For each model: its prior, its slip and its sharpness, which `posterior.MODEL` explains.
TOLD = (1.0, 0.005, 0.0)
_EXPERT = (0.4, 0.03, 2.0)
_RULES = {"smarty": (0.2, 0.02, 0.0), "blocker": (0.2, 0.02, 0.0), "random": (0.3, 0.02, 0.0)}
_PASSING_RULES = _RULES | {"miser": (0.2, 0.02, 0.0)}


class Sleuth(Searcher):
    """Searches with a model of the opponents: the one that it is told, or else a mixture."""

    name = "sleuth"
    _knowledge = Knowledge.MOVES

    def __init__(
        self, base: Agent | None = None, model: Agent | None = None, redeals: int | str = REDEALS
    ) -> None:
        if model and not in_loop(model):
            raise UserError(
                f"{model.name} is too slow to be a model. Name a heuristic or a lookup policy, "
                "or train one that plays like it with `sevens distil --network lookup`."
            )
        self.base, self.model, self.redeals = base, model, check_redeals(redeals)

    def base_under(self, rules: Rules, players: int = 4) -> Agent:
        return self.base or best_agent(rules, players=players, compiled=True)

    def method_under(self, rules: Rules, players: int = 4) -> Method:
        expert = best_agent(rules, players=players, compiled=True)
        base = self.base or expert
        own_seat = base if in_loop(base) else expert
        if self.model:
            return Method((own_seat, self.model), np.array([TOLD], MODEL), _LEAD_IF_TOLD)
        mixture = (_PASSING_RULES if rules.passes else _RULES) | {expert.name: _EXPERT}
        models = np.array([*mixture.values()], MODEL)
        models["prior"] /= models["prior"].sum()
        return Method((own_seat, *map(built_in, mixture)), models, _LEAD_IF_GUESSING)

    def fingerprint(self) -> str | None:
        parts = [agent.fingerprint() if agent else "own" for agent in (self.base, self.model)]
        return None if None in parts else f"sleuth:{self.redeals}:{parts[0]}:{parts[1]}"


def among_experts(rules: Rules, players: int = 4) -> Method:
    """Uniform redeals, played out in every seat by the strongest agent of the compiled loop."""
    return replace(UNIFORM, players=[best_agent(rules, players=players, compiled=True)] * 2)
