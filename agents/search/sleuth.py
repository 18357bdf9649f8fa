"""`sleuth`: search over redeals that are weighed by what the opponents have chosen to do."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from ...rules.variants import Rules
from ...rules.view_batch import Knowledge
from ...support.errors import UserError
from ..agent import Agent, Needs, in_loop
from ..loading import load
from .monte_carlo import (
    REDEALS,
    UNIFORM,
    Method,
    Searcher,
    check_redeals,
    named_agent,
    searching_needs,
)
from .posterior import MODEL

# The standard errors by which a move must lead the base's. A guessed model may mislead, and among
# opponents that no model describes a lower bar loses more than it gains.
_LEAD_IF_TOLD, _LEAD_IF_GUESSING = 1.0, 1.5

# For each model: its prior, its slip and its sharpness, which `posterior.MODEL` explains.
TOLD = (1.0, 0.005, 0.0)
_NETWORK = (0.4, 0.03, 2.0)
_RULES = {"smarty": (0.2, 0.02, 0.0), "blocker": (0.2, 0.02, 0.0), "random": (0.3, 0.02, 0.0)}
_PASSING_RULES = _RULES | {"miser": (0.2, 0.02, 0.0)}


class Sleuth(Searcher):
    """Searches with a model of the opponents: the one that it is told, or else a mixture."""

    name = "sleuth"

    def __init__(
        self, base: Agent | None = None, model: Agent | None = None, redeals: int = REDEALS
    ) -> None:
        if model and not in_loop(model):
            raise UserError(
                f"{model.name} is too slow to be a model. Name a heuristic or a lookup policy, "
                "or train one that plays like it with `sevens distil --network lookup`."
            )
        self.base, self.model, self.redeals = base, model, check_redeals(redeals)

    @classmethod
    def from_switches(cls, switches: dict[str, str], load: Callable[[str], Agent]) -> "Sleuth":
        """The agent that `sleuth,base=AGENT,model=AGENT,redeals=N` names."""
        budget = check_redeals(switches.get("redeals", REDEALS))
        base, model = (named_agent(switches, switch, load) for switch in ("base", "model"))
        return cls(base, model, budget)

    def base_under(self, rules: Rules) -> Agent:
        return self.base or _shipped(_own_network(rules))

    def method_under(self, rules: Rules) -> Method:
        network, base = _own_network(rules), self.base_under(rules)
        own_seat = base if in_loop(base) else _shipped(network)
        if self.model:
            return Method((own_seat, self.model), np.array([TOLD], MODEL), _LEAD_IF_TOLD)
        mixture = (_PASSING_RULES if rules.passes else _RULES) | {network: _NETWORK}
        models = np.array([*mixture.values()], MODEL)
        models["prior"] /= models["prior"].sum()
        return Method((own_seat, *map(_shipped, mixture)), models, _LEAD_IF_GUESSING)

    def fingerprint(self) -> str | None:
        parts = [agent.fingerprint() if agent else "own" for agent in (self.base, self.model)]
        return None if None in parts else f"sleuth:{self.redeals}:{parts[0]}:{parts[1]}"

    def _needs(self) -> Needs:
        return searching_needs(self.base, Knowledge.MOVES)


def _own_network(rules: Rules) -> str:
    """The strongest shipped agent of the compiled loop. No network was trained for places alone."""
    if rules.passes:
        return "champion-shichinarabe"
    return "blocker" if rules.shows_standing else "swift"


def among_experts(rules: Rules) -> Method:
    """Uniform redeals, played out in every seat by the strongest agent of the compiled loop."""
    return replace(UNIFORM, players=[_shipped(_own_network(rules))] * 2)


@cache
def _shipped(name: str) -> Agent:
    return load(name)
