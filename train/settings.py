"""Everything that decides a training run."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import InitVar, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le

from .. import checkpoints
from ..rules.options import (
    REWARDS,
    Options,
    Reward,
    default_reward,
    reward_from_word,
    table_sizes,
)
from ..rules.variants import PRESETS, RULE_OPTIONS, Rules, RulesLike
from ..support import limits
from ..support.errors import UserError, check_choice, suggestion
from ..support.files import read_toml
from .algorithms import ALGORITHMS
from .implied import implying
from .names import SELF, opponent_weights
from .typed_values import as_type

DEFAULT_SECONDS = 60.0
NETWORK_SHAPE = ("network", "width", "layers", "activation")
UNNAMED = "custom"
"""How files state a reward, a network or a teacher that was given as a Python object."""
ONLY_FOR_PPO = (
    *("critic", "critic_width", "advantages", "playout", "ent_coef", "final_ent_coef"),
    *("clip_range", "final_clip_range", "clip_range_vf", "gamma", "gae_lambda", "vf_coef"),
    *("target_kl", "normalize_advantage"),
)

Count = Annotated[int, Gt(0)]
Positive = Annotated[float, Gt(0)]
NotNegative = Annotated[float, Ge(0)]
Width = Annotated[int, Gt(0), limits.WIDTH]
Marks = Annotated[int, Gt(0), Le(10**18)]


def _defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that others may decide, with the values that they have unless given."""
    options = {name: given[name] for name in RULE_OPTIONS if name in given}
    if "passes" in options:
        options["passes"] = _passes(options["passes"])
    rules = Rules.of(given.get("rules", "contest"), **options)
    shape = {name: getattr(Settings, name) for name in NETWORK_SHAPE}
    return shape | rules.to_json() | {"reward": default_reward(rules)}


def _passes(value: object) -> int | None:
    """TOML and flags have no None, so there the word stands for it."""
    if value is None or (isinstance(value, str) and value.lower() == "none"):
        return None
    digits = isinstance(value, str) and value.isdecimal() and len(value) < 10
    passes: int = as_type("passes", int(str(value)) if digits else value, int)
    return passes


@implying(_defaults)
@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a run. Each is a TOML key and a flag of `sevens train`."""

    seconds: Positive | None = None
    """Train for this long, leaving out imports and compilation. 60 if `steps` is not given."""
    steps: Count | None = None
    """Train for this many decisions with a real choice. Only such a run repeats exactly."""
    seed: Annotated[int, Ge(0)] = 0
    """Decides the first weights, the deals and every draw."""
    threads: Annotated[int, Gt(0), limits.THREADS] = 1
    """Torch threads in each worker."""
    workers: Annotated[int, Gt(0), limits.THREADS] = 1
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
    """win, cards, pips, places, or your own function as file.py:name. Where every place is
    played for, the default is places."""
    rules: RulesLike = "contest"
    """A preset, contest or shichinarabe, which sets the defaults of the next three."""
    opening: str = "7D"
    """The seven that must be laid first, any, or all to lay every seven before play."""
    passes: int | None = None
    """How often a seat may pass, from 1 to 9, or none for forced play."""
    finish: str = "first"
    """first ends a game with its winner; places plays on until every seat has a place."""
    suits: int = 4
    """How many of diamonds, hearts, spades and clubs the deck holds, in that order."""
    ranks: int = 13
    """How many cards a suit has, from 3 to 13: the seven and the ranks nearest to it."""

    opponents: Mapping[str, float] = field(
        default_factory=lambda: {SELF: 0.55, "smarty": 0.25, "blocker": 0.15, "random": 0.05}
    )
    """Who fills the other seats, as NAME@WEIGHT: self, pool (past snapshots) or any agent."""
    snapshots: Marks = 10
    """How many snapshots to save, evenly over the run."""
    pool_size: Count = 8
    """How many of the latest snapshots the pool holds."""

    network: str | Callable[..., Any] = "symmetric"
    """symmetric, mlp, lookup, or your own torch module as net.py:Class."""
    width: Width = 32
    """The width of the network's layers."""
    layers: Annotated[int, Gt(0), limits.LAYERS] = 2
    """How many hidden layers an mlp has."""
    activation: Literal["relu", "tanh"] = "relu"
    """An mlp's activation: relu or tanh."""
    critic: Literal["own-hand", "all-hands"] = "own-hand"
    """What the critic sees besides the table: own-hand or all-hands."""
    critic_width: Width = 32
    """The width of the critic's layers."""

    algorithm: str = "ppo"
    """How to learn: ppo; playouts, which is quicker but needs the lookup network; or distil."""
    teacher: Any = None
    """The agent that distil imitates."""
    advantages: Literal["gae", "paired"] = "gae"
    """In ppo, gae uses the critic; paired plays every legal action out on the true deal."""
    playout: str = "blocker"
    """In paired playouts, the heuristic that stands in for slower agents; seated for none."""
    games: Annotated[int, Gt(0), limits.UPDATE_GAMES] = 1024
    """Whole games that each worker plays for one update."""
    batch_size: Count = 2048
    """About how many decisions a minibatch has in each worker."""
    epochs: Count = 1
    """Passes over each update's decisions."""
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    """How a value moves to its final_ one over the run: linear, cosine or constant."""
    learning_rate: Positive = 3e-3
    """Adam's step size at the start."""
    final_learning_rate: NotNegative = 0.0
    """Adam's step size at the end."""
    ent_coef: NotNegative = 0.08
    """The weight of the entropy bonus at the start."""
    final_ent_coef: NotNegative | None = None
    """The weight of the entropy bonus at the end, if it is to change."""
    clip_range: Positive = 0.2
    """How far one update may move a probability ratio from 1."""
    final_clip_range: Positive | None = None
    """The clip range at the end, if it is to change."""
    clip_range_vf: Positive | None = None
    """How far one update may move a value, if it is to be limited."""
    gamma: float = 1.0
    """The discount from one decision of a seat to its next."""
    gae_lambda: float = 0.8
    """From 0, trust the critic, to 1, trust the game's result."""
    vf_coef: NotNegative = 0.5
    """The weight of the critic's loss."""
    max_grad_norm: Positive = 0.5
    """Gradients are scaled down to this norm."""
    target_kl: Positive | None = None
    """End an update early once the policy has moved 1.5 times this far."""
    normalize_advantage: bool = True
    """Scale each minibatch's advantages to mean 0 and deviation 1."""

    eval_opponents: tuple[str, ...] = ("smarty",)
    """Fixed agents to evaluate against, the policy alone among copies of each."""
    evaluations: Marks = 10
    """How many times to evaluate after step 0, evenly over the run."""
    eval_games: Annotated[int, Gt(0), limits.GAMES] = 4000
    """Games in each evaluation, at the table size nearest to four."""
    checkpoint_seconds: NotNegative = 5.0
    """Time between checkpoints."""

    _implied: InitVar[Mapping[str, Any] | None] = None

    def __post_init__(self, implied: Mapping[str, Any] | None) -> None:
        if not isinstance(self.rules, str):
            # A `Rules` states every option, so no preset implies any.
            implied = {name: v for name, v in (implied or {}).items() if name not in RULE_OPTIONS}
        object.__setattr__(self, "_implied", implied)
        for each in fields(self):
            value = getattr(self, each.name)
            if convert := _CONVERTERS.get(each.name):
                object.__setattr__(self, each.name, convert(value))
            else:
                object.__setattr__(self, each.name, as_type(each.name, value, each.type))
        _check(self)

    @classmethod
    def from_toml(cls, path: str | Path) -> "Settings":
        """The settings in a TOML file, or in the shipped one of that name, such as "champion".

        What the file leaves out keeps its default.
        """
        stored = read_config(path)
        try:
            settings = cls().changed(stored)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error
        # A run's file states every option. Those that repeat its preset give way to another preset.
        usual = PRESETS[str(settings.rules)].to_json() | {
            "reward": default_reward(rules_of(settings))
        }
        return replace(settings, _implied={**_implied(settings), **usual})

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with some settings changed. A new `seconds` or `steps` replaces either."""
        changes = {key.replace("-", "_"): value for key, value in changes.items()}
        for key in sorted(changes.keys() - NAMES):
            cure = suggestion(key, NAMES) or " `sevens train --help` lists them all."
            raise UserError(f"There is no setting '{key}'.{cure}")
        if changes.keys() & {"seconds", "steps"}:
            changes = {"seconds": None, "steps": None} | changes
        implied = {name: value for name, value in _implied(self).items() if name not in changes}
        return replace(self, **changes, _implied=implied)


NAMES = tuple(each.name for each in fields(Settings))
# The settings that take more forms than their annotation can check.
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "players": lambda sizes: table_sizes(as_type("players", sizes, tuple[int, ...])),
    "reward": lambda reward: (
        reward if callable(reward) else reward_from_word(as_type("reward", reward, str))
    ),
    "rules": lambda rules: rules if isinstance(rules, str) else _nearest_preset(Rules.of(rules)),
    "passes": _passes,
    "teacher": lambda agent: (
        agent if callable(agent) or hasattr(agent, "act") else as_type("teacher", agent, str | None)
    ),
    "network": lambda network: network if callable(network) else as_type("network", network, str),
    "opponents": opponent_weights,
}


def _implied(settings: Settings) -> Mapping[str, Any]:
    return vars(settings)["_implied"] or {}


def _nearest_preset(rules: Rules) -> str:
    return str(rules).partition(",")[0]


def rules_of(settings: Settings) -> Rules:
    """The rules of the run's games."""
    return Rules.from_json(vars(settings))


def was_given(settings: Settings, name: str) -> bool:
    """Whether a setting that others may decide was named, even if with its default value."""
    return name not in _implied(settings)


def read_config(name: str | Path) -> dict[str, Any]:
    """The keys of a settings file. Where there is no such file, a shipped one may have the name."""
    shipped = {file.stem: file for file in sorted(Path(checkpoints.__file__).parent.glob("*.toml"))}
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - never raises.
    if str(name) in shipped and not path.is_file():
        return read_toml(shipped[str(name)])
    try:
        return read_toml(path)
    except UserError as error:
        if path.suffix or len(path.parts) > 1 or not isinstance(error.__cause__, OSError):
            raise
        raise UserError(f"{error} The shipped settings are {', '.join(shipped)}.") from error


def as_stored(settings: Settings) -> dict[str, Any]:
    """The settings as TOML and JSON can hold them."""
    values = {name: getattr(settings, name) for name in NAMES}
    values |= dict.fromkeys(objects_in(values), UNNAMED) | {"passes": settings.passes or "none"}
    return {name: value for name, value in values.items() if value is not None}


def objects_in(values: Settings | Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are Python objects, which no file holds and no worker can be sent."""
    named = vars(values) if isinstance(values, Settings) else values
    given = {name: named.get(name) for name in ("reward", "network", "teacher")}
    return {name: v for name, v in given.items() if not isinstance(v, str | os.PathLike | None)}


def agent_name(policy: object, settings: Settings) -> str:
    """The name that loads a policy of these settings: with its code, if that is the user's own."""
    named = isinstance(settings.network, str) and ".py:" in settings.network
    return f"{policy},network={settings.network}" if named else str(policy)


def tells_sides(settings: Settings) -> bool:
    """Whether a low card may differ from its high twin: to pips, a user's reward or a teacher."""
    return settings.reward not in ("win", "cards", "places") or settings.teacher is not None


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


def _check(settings: Settings) -> None:
    if settings.seconds is not None and settings.steps is not None:
        raise UserError("Give seconds or steps, not both.")
    for name in ("gamma", "gae_lambda"):
        if not 0 <= getattr(settings, name) <= 1:
            raise UserError(f"{name} must be from 0 to 1, not {getattr(settings, name)}.")
    if settings.batch_size < 2:
        raise UserError("batch_size must be at least 2: one decision has no spread to scale by.")
    check_choice("algorithm", settings.algorithm, ALGORITHMS)
    if (settings.algorithm == "distil") != (settings.teacher is not None):
        raise UserError("The algorithm distil needs a teacher, and no other takes one.")
    network = settings.network
    if isinstance(network, str) and network != UNNAMED and ".py:" not in network:
        from ..nets.kinds.registry import KINDS  # It loads Numba, which `sevens --help` must not.

        check_choice("network", network, (*KINDS, "net.py:Class"))
    if isinstance(settings.reward, str) and ".py:" not in settings.reward:
        check_choice("reward", settings.reward, (*REWARDS, "file.py:name"))
    Options(view=settings.view)
