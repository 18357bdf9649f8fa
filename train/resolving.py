"""From what the user said to what a run trains. This is where the code that it names is loaded."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..agents import load
from ..agents.agent import check_rules
from ..agents.names import located, parse_name
from ..agents.policy import Policy
from ..exact import check_fits
from ..nets.kinds.architecture import Architecture, Weights
from ..nets.kinds.registry import KINDS, architecture_for, kind_of
from ..rules.options import Reward
from ..support.errors import UserError, suggestion
from ..support.option_advice import option_set_to
from ..support.user_code import import_object, names_code
from .algorithms.algorithm import Algorithm
from .algorithms.declared import check_declarations, declared_settings
from .evaluation import evaluation_players
from .settings import (
    NAMES,
    UNNAMED,
    Settings,
    agent_name,
    forced,
    rules_of,
    said,
    settled,
    stated,
    tells_sides,
    with_defaults,
)
from .settings.checking import checked, plain
from .settings.opponent_weights import POOL

# Only the module of the one in use is imported, since most of them need torch.
_BUILT_IN = {
    "ppo": "ppo:PPO",
    "playouts": "playouts:Playouts",
    "distil": "distillation:Distillation",
}


@dataclass(frozen=True)
class Plan:
    """A run that can be made."""

    settings: Settings
    """With the algorithm's defaults, and the shape of a network that came from `init`."""
    algorithm: type[Algorithm]
    architecture: Architecture
    weights: Weights | None
    origin: Path
    """The folder that relative paths in the settings count from."""

    @property
    def unused(self) -> dict[str, str]:
        """The settings that it would not read, each with the reason."""
        settings, kind = self.settings, self.architecture.kind
        finals = [name for name in vars(settings) if name.startswith("final_")]
        cases = [
            (kind != "mlp", ["layers", "activation"], "only the network mlp has it"),
            (kind not in KINDS, ["width"], "a network of your own has its own shape"),
            (settings.schedule == "constant", finals, "the schedule is constant"),
            (not settings.opponents.get(POOL), ["pool_size"], f"{POOL} is not among the opponents"),
            (not settings.eval_opponents, ["eval_games"], "there are no eval_opponents"),
            (
                not (settings.eval_opponents or settings.exact),
                ["evaluations"],
                "nothing to evaluate",
            ),
        ]
        found = {name: reason for applies, names, reason in cases if applies for name in names}
        return found | self.algorithm.unused(settings)


def resolve(settings: Settings, origin: Path = Path(), saved: Architecture | None = None) -> Plan:
    """The plan of a new run, or of one whose checkpoint has `saved` its network.

    A setting that the user gave and the run cannot use is refused.
    """
    plan = _plan(settings, origin, saved)
    for name, reason in plan.unused.items():
        if said(settings).get(name) is not None:
            raise UserError(f"This run cannot use {name}: {reason}. Leave it out.")
    return plan


def unused(settings: Settings, origin: Path = Path()) -> dict[str, str]:
    """The settings that a new run would not read, each with the reason."""
    return _plan(settings, origin, None).unused


def algorithm_class(algorithm: str | type, origin: Path = Path()) -> type[Algorithm]:
    """The class that the setting `algorithm` stands for."""
    found: Any = algorithm
    if algorithm in _BUILT_IN:
        module, _, name = _BUILT_IN[str(algorithm)].partition(":")
        found = getattr(import_module(f".algorithms.{module}", __package__), name)
    elif isinstance(algorithm, str):
        found = import_object(located(algorithm, origin))
    called = getattr(algorithm, "__name__", algorithm)
    if not (isinstance(found, type) and issubclass(found, Algorithm)):
        raise UserError(f"The algorithm {called} must be a subclass of sevens.train.Algorithm.")
    if found.__abstractmethods__:
        raise UserError(f"The algorithm {called} needs a method update(self, rollout, batch).")
    if found.__init__ is not Algorithm.__init__:
        raise UserError(f"The algorithm {called} has an __init__. Call that method setup(self).")
    check_declarations(found, Algorithm)
    return found


def reward_function(reward: Reward, origin: Path = Path()) -> Reward:
    """A reward as games take it: a built-in name, or the function that `file.py:name` names."""
    if callable(reward) or not names_code(reward):
        return reward
    function: Reward = import_object(located(reward, origin))
    if not callable(function):
        raise UserError(f"The reward {reward} must be a function of the finished games.")
    return function


def _plan(settings: Settings, origin: Path, saved: Architecture | None) -> Plan:
    for name in ("algorithm", "teacher"):
        if getattr(settings, name) == UNNAMED:
            raise _pass_it_again(name)
    algorithm = algorithm_class(settings.algorithm, origin)
    if (teacher := settings.teacher) is not None and "sample" not in stated(settings):
        teacher = load(located(teacher, origin) if isinstance(teacher, str) else teacher)
        settings = with_defaults(settings, {"sample": getattr(teacher, "sample", False) is True})
    full, weights = _with_declared(settings, algorithm), None
    if settings.init and not saved:
        start = starting_policy(full, origin)
        settings = with_defaults(settings, {"sample": start.sample or full.sample})
        settings = _with_declared(_fitted(settings, start.architecture), algorithm)
        architecture, weights = _continued(start, settings)
    else:
        settings, architecture = full, saved or _architecture(full)
    if architecture.kind in KINDS:
        kind_of(architecture, settings.view, rules_of(settings)).check_size()
    elif architecture.kind == "custom" and settings.network == UNNAMED:
        raise _pass_it_again("network")
    if settings.exact:
        check_fits(evaluation_players(settings), rules_of(settings))
    return Plan(settings, algorithm, architecture, weights, origin)


def _pass_it_again(name: str) -> UserError:
    return UserError(
        f"The {name} was an object, which files cannot hold. Pass it again as {name}=."
    )


def _with_declared(settings: Settings, algorithm: type[Algorithm]) -> Settings:
    """The settings with the algorithm's defaults, and with its own ones checked."""
    declared = declared_settings(algorithm)
    for name in sorted(said(settings).keys() - {*NAMES, *declared}):
        listed = ", ".join(name for name in declared if name not in NAMES) or "none"
        how = f" Its own are: {listed}. One needs a type and a default, as in `tau: float = 0.1`."
        cure = how if hasattr(algorithm, name) else suggestion(name, [*declared, *NAMES]) or how
        raise UserError(f"{algorithm.__name__} has no setting '{name}'.{cure}")
    settings = with_defaults(settings, {name: each.default for name, each in declared.items()})
    hints = {name: each.annotation for name, each in declared.items() if name not in NAMES}
    own = checked(hints, {name: plain(getattr(settings, name), name) for name in hints})
    for name in (name for name in own if own[name] is None and declared[name].default is not None):
        raise UserError(f"{name} cannot be None, which a file cannot tell from its default.")
    # The record of a user's algorithm states only what it uses, since a paper may copy from it.
    idle = () if settings.algorithm in _BUILT_IN else algorithm.unused(settings)
    used = {name: getattr(settings, name) for name in NAMES if name not in idle}
    return forced(settled(used | own), own)


def _continued(start: Policy, settings: Settings) -> tuple[Architecture, Weights]:
    architecture, weights = start.architecture, start.weights
    if tells_sides(settings) and architecture.kind in ("symmetric", "lookup", "reader"):
        # The same player, as a network that can learn to tell low arms from high ones. Its tables
        # have a second set of rows, for the high arms.
        architecture = replace(architecture, sided=True)
        shapes = kind_of(architecture, settings.view, start.options.rules).shapes()
        weights = {name: np.resize(array, shapes[name]) for name, array in weights.items()}
    return architecture, weights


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
        shape = {"network": parse_name(str(settings.init)).switches.get("network", own)}
    else:
        hidden = architecture.hidden or (settings.width,)
        shape = {"network": architecture.kind, "width": hidden[0]}
        if architecture.kind == "mlp":
            shape |= {"layers": len(hidden) or 1, "activation": architecture.activation}
    for name, value in shape.items():
        if name in stated(settings) and getattr(settings, name) != value:
            cure = f"Give {option_set_to(name, value)}, or leave out init."
            raise UserError(f"{settings.init} has {name} {value}. {cure}")
    return with_defaults(settings, shape)
