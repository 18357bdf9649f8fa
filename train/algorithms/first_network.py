"""The network that a new run starts from: a fresh one, or the policy that `init` names."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...agents import load
from ...agents.agent import check_rules
from ...agents.loading import parse_name
from ...agents.policy import Policy
from ...nets.kinds.architecture import Architecture, Weights
from ...nets.kinds.registry import KINDS, architecture_for, kind_of
from ...support.errors import UserError
from ...support.spelling import option_set_to
from ..names import located
from ..settings import UNNAMED, Settings, agent_name, rules_of, tells_sides, was_given


@dataclass(frozen=True)
class StartingPoint:
    """A network at step 0."""

    settings: Settings
    """The run's, changed to tell the truth about a network that came from `init`."""
    architecture: Architecture
    weights: Weights | None


def starting_point(settings: Settings, origin: Path = Path()) -> StartingPoint:
    """What the settings start from. Relative paths count from `origin`."""
    if settings.init is None:
        architecture = _architecture(settings)
        if architecture.kind in KINDS:
            kind_of(architecture, settings.view, rules_of(settings)).check_size()
        return StartingPoint(settings, architecture, None)
    policy = starting_policy(settings, origin)
    architecture, weights = policy.architecture, policy.weights
    if tells_sides(settings) and architecture.kind in ("symmetric", "lookup"):
        # The same player, as a network that can learn to tell low arms from high ones. Its tables
        # have a second set of rows, for the high arms.
        architecture = replace(architecture, sided=True)
        shapes = kind_of(architecture, settings.view, policy.options.rules).shapes()
        weights = {name: np.resize(array, shapes[name]) for name, array in weights.items()}
    return StartingPoint(_fitted(settings, architecture), architecture, weights)


def starting_policy(settings: Settings, origin: Path = Path()) -> Policy:
    """The policy that `settings.init` names."""
    name = str(settings.init)
    start = load(located(name if ",network=" in name else agent_name(name, settings), origin))
    if not isinstance(start, Policy):
        raise UserError(f"init must be a trained policy, and {name} is not one.")
    if start.options.view != settings.view:
        raise UserError(
            f"{name} has another view. Add {option_set_to('view', start.options.view)}."
        )
    check_rules(start, rules_of(settings))
    return start


def _architecture(settings: Settings) -> Architecture:
    if settings.network == UNNAMED:
        return Architecture("custom")
    return architecture_for(
        settings.network,
        width=settings.width,
        layers=settings.layers,
        activation=settings.activation,
        sided=tells_sides(settings),
    )


def _fitted(settings: Settings, architecture: Architecture) -> Settings:
    shape: dict[str, Any]
    if architecture.kind not in KINDS:
        own = settings.network if settings.network not in KINDS else UNNAMED
        shape = {"network": parse_name(str(settings.init))[2].get("network", own)}
    else:
        hidden = architecture.hidden or (settings.width,)
        shape = {"network": architecture.kind, "width": hidden[0]}
        if architecture.kind == "mlp":
            shape |= {"layers": len(hidden) or 1, "activation": architecture.activation}
    for name, value in shape.items():
        if was_given(settings, name) and getattr(settings, name) != value:
            cure = f"Give {option_set_to(name, value)}, or leave out init."
            raise UserError(f"{settings.init} has {name} {value}. {cure}")
    return settings.changed(shape)
