"""Everything that decides a training run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, get_type_hints

from ..rules.options import REWARDS, Options, Reward, reward_as_word, reward_from_word, table_sizes
from ..support.errors import UserError, check_choice, suggestion
from ..support.files import read_toml
from .typed_values import as_type

DEFAULT_SECONDS = 60.0
# The two names in `opponents` that are not agents.
SELF, POOL = "self", "pool"
NETWORK_SHAPE = {"network", "width", "layers", "activation"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a run. Each is a TOML key and a flag of `sevens train`."""

    seconds: float | None = None
    """Train for this long, leaving out imports and compilation. 60 if `steps` is not given."""
    steps: int | None = None
    """Train for this many decisions with a real choice. Only such a run repeats exactly."""
    seed: int = 0
    """Decides the first weights, the deals and every draw."""
    threads: int = 1
    """Torch threads in each worker."""
    workers: int = 1
    """Processes that each play their own games and share their gradients."""
    device: str = "cpu"
    """Where the networks run: cpu, cuda, cuda:1 and so on."""
    init: str | None = None
    """A policy to start from. It decides `network`, `width` and the like."""

    players: tuple[int, ...] = (4,)
    """Table sizes, from 3 to 7. Each game draws one."""
    view: str = "contest"
    """What the policy sees: contest (the hand and the table) or history."""
    reward: Reward = "win"
    """win, cards, pips, or your own function as file.py:name."""
    opening: str = "7D"
    """The seven that must be laid first, or any."""

    opponents: Mapping[str, float] = field(
        default_factory=lambda: {SELF: 0.55, "smarty": 0.25, "blocker": 0.15, "random": 0.05}
    )
    """Who fills the other seats, as NAME@WEIGHT: self, pool (past snapshots) or any agent."""
    snapshots: int = 10
    """How many snapshots to save, evenly over the run."""
    pool_size: int = 8
    """How many of the latest snapshots the pool holds."""

    network: str = "symmetric"
    """symmetric, mlp, or your own torch module as net.py:Class."""
    width: int = 32
    """The width of the network's layers."""
    layers: int = 2
    """How many hidden layers an mlp has."""
    activation: str = "relu"
    """An mlp's activation: relu or tanh."""
    critic: str = "own-hand"
    """What the critic sees besides the table: own-hand or all-hands."""
    critic_width: int = 32
    """The width of the critic's layers."""

    advantages: str = "gae"
    """gae uses the critic; paired plays every playable card out on the true deal."""
    playout: str = "blocker"
    """In paired playouts, the heuristic that stands in for slower agents; seated for none."""
    games: int = 1024
    """Whole games that each worker plays for one update."""
    batch_size: int = 2048
    """About how many decisions a minibatch has in each worker."""
    epochs: int = 1
    """Passes over each update's decisions."""
    schedule: str = "linear"
    """How a value moves to its final_ one over the run: linear, cosine or constant."""
    learning_rate: float = 3e-3
    """Adam's step size at the start."""
    final_learning_rate: float = 0.0
    """Adam's step size at the end."""
    ent_coef: float = 0.08
    """The weight of the entropy bonus at the start."""
    final_ent_coef: float | None = None
    """The weight of the entropy bonus at the end, if it is to change."""
    clip_range: float = 0.2
    """How far one update may move a probability ratio from 1."""
    final_clip_range: float | None = None
    """The clip range at the end, if it is to change."""
    clip_range_vf: float | None = None
    """How far one update may move a value, if it is to be limited."""
    gamma: float = 1.0
    """The discount from one decision of a seat to its next."""
    gae_lambda: float = 0.8
    """From 0, trust the critic, to 1, trust the game's result."""
    vf_coef: float = 0.5
    """The weight of the critic's loss."""
    max_grad_norm: float = 0.5
    """Gradients are scaled down to this norm."""
    target_kl: float | None = None
    """End an update early once the policy has moved 1.5 times this far."""
    normalize_advantage: bool = True
    """Scale each minibatch's advantages to mean 0 and deviation 1."""

    eval_opponents: tuple[str, ...] = ("smarty",)
    """Fixed agents to measure against, the policy alone among copies of each."""
    evaluations: int = 10
    """How many times to measure after step 0, evenly over the run."""
    eval_games: int = 4000
    """Games in each measurement, at the table size nearest to four."""
    checkpoint_seconds: float = 5.0
    """Time between checkpoints."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "opponents", _weights(self.opponents))
        object.__setattr__(self, "reward", reward_from_word(self.reward))
        for name, kind in _TYPES.items():
            if name != "opponents" and not (name == "reward" and callable(self.reward)):
                value = as_type(name, getattr(self, name), str if name == "reward" else kind)
                object.__setattr__(self, name, value)
        object.__setattr__(self, "players", table_sizes(self.players))
        _check(self)

    @classmethod
    def from_toml(cls, path: str | Path) -> "Settings":
        """The settings in a TOML file. What it leaves out keeps its default."""
        stored = read_toml(Path(path))
        try:
            return cls().changed(stored)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with some settings changed. A new `seconds` or `steps` replaces either."""
        changes = {key.replace("-", "_"): value for key, value in changes.items()}
        for key in changes.keys() - _TYPES.keys():
            cure = suggestion(key, _TYPES) or " `sevens train --help` lists them all."
            raise UserError(f"There is no setting '{key}'.{cure}")
        if changes.keys() & {"seconds", "steps"}:
            changes = {"seconds": None, "steps": None} | changes
        return replace(self, **changes)


_TYPES = get_type_hints(Settings)
_CHOICES = {
    "activation": ("relu", "tanh"),
    "critic": ("own-hand", "all-hands"),
    "advantages": ("gae", "paired"),
    "schedule": ("linear", "cosine", "constant"),
}
_MAY_BE_ZERO = {
    *("seed", "final_learning_rate", "ent_coef", "final_ent_coef"),
    *("gamma", "gae_lambda", "vf_coef", "checkpoint_seconds"),
}


def as_stored(settings: Settings) -> dict[str, Any]:
    """The settings as TOML and JSON can hold them."""
    values = {each.name: getattr(settings, each.name) for each in fields(settings)}
    values["reward"] = reward_as_word(settings.reward)
    return {name: value for name, value in values.items() if value is not None}


def agent_name(policy: object, settings: Settings) -> str:
    """The name that loads a policy of these settings: with its code, if that is the user's own."""
    return f"{policy},network={settings.network}" if ".py:" in settings.network else str(policy)


def budget_spent(settings: Settings, steps: int, seconds: float) -> float:
    """The share of the run that is done; 1 or more at its end."""
    if settings.steps:
        return steps / settings.steps
    return seconds / (settings.seconds or DEFAULT_SECONDS)


def scheduled(settings: Settings, name: str, spent: float) -> float:
    """The value of a setting that has a `final_` twin, when the share `spent` is done."""
    first: float = getattr(settings, name)
    final: float | None = getattr(settings, f"final_{name}")
    if final is None or settings.schedule == "constant":
        return first
    left = 1 - spent if settings.schedule == "linear" else (1 + math.cos(math.pi * spent)) / 2
    return final + (first - final) * left


def _weights(opponents: Any) -> dict[str, float]:
    """Opponents as a table of weights, from such a table or a list of `NAME` or `NAME@WEIGHT`."""
    if isinstance(opponents, Mapping):
        pairs = list(opponents.items())
    else:
        pairs = [_split_weight(text) for text in as_type("opponents", opponents, tuple[str, ...])]
    weights: dict[str, float] = {}
    for name, weight in pairs:
        if isinstance(weight, Mapping):
            raise UserError(f"In opponents, put quotes round the name that starts '{name}.'.")
        name = as_type("An opponent's name", name, str)
        weight = as_type(f"The weight of opponent {name}", weight, float)
        if weight < 0:
            raise UserError(f"The weight of opponent {name} must be 0 or more, not {weight}.")
        weights[name] = weights.get(name, 0.0) + weight
    if not any(weights.values()):
        raise UserError("opponents must name at least one agent with a weight above 0.")
    return weights


def _split_weight(text: str) -> tuple[str, float]:
    name, _, weight = text.rpartition("@")
    try:
        return (name, float(weight)) if name else (text, 1.0)
    except ValueError:
        return text, 1.0


def _check(settings: Settings) -> None:
    if settings.seconds is not None and settings.steps is not None:
        raise UserError("Give seconds or steps, not both.")
    for name in _TYPES:
        value = getattr(settings, name)
        if name in _CHOICES:
            check_choice(name, value, _CHOICES[name])
        elif type(value) in (int, float) and (value < 0 if name in _MAY_BE_ZERO else value <= 0):
            least = "0 or more" if name in _MAY_BE_ZERO else "above 0"
            raise UserError(f"{name} must be {least}, not {value}.")
    for name in ("gamma", "gae_lambda"):
        if getattr(settings, name) > 1:
            raise UserError(f"{name} must be from 0 to 1, not {getattr(settings, name)}.")
    if settings.batch_size < 2:
        raise UserError("batch_size must be at least 2: one decision has no spread to scale by.")
    if ".py:" not in settings.network:
        check_choice("network", settings.network, ("symmetric", "mlp", "net.py:Class"))
    if isinstance(settings.reward, str) and ".py:" not in settings.reward:
        check_choice("reward", settings.reward, (*REWARDS, "file.py:name"))
    Options(view=settings.view, opening=settings.opening)
