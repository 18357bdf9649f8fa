"""The settings, and how what a user says of them becomes a value for each."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import InitVar, dataclass, field, fields
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le

from ...rules.options import REWARDS, Options, Reward, default_reward, reward_from_word
from ...rules.variants import RULE_OPTIONS, Rules, RulesLike, passes_from_word
from ...support import limits
from ...support.errors import UserError, check_choice, suggestion
from ...support.user_code import names_code
from .checking import checked, plain
from .files import is_stored, read_config
from .opponent_weights import SELF, opponent_weights

DEFAULT_SECONDS = 60.0
ALGORITHMS = ("ppo", "playouts", "distil")
NETWORK_SHAPE = ("network", "width", "layers", "activation")
UNNAMED = "custom"
"""How files state a setting that was given as a Python object."""
_BUDGET = ("seconds", "steps")
# Only a record of all the settings, such as a run's file, names all of these.
_SIGNS_OF_A_RECORD = {"seed", "threads", "device", "view", "layers", "checkpoint_seconds"}

Count = Annotated[int, Gt(0)]
Positive = Annotated[float, Gt(0)]
NotNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Le(1)]
Width = Annotated[int, Gt(0), limits.WIDTH]
Marks = Annotated[int, Gt(0), Le(10**18)]


@dataclass(frozen=True)
class _Sources:
    """Where the values of some settings come from."""

    said: Mapping[str, Any] = field(default_factory=dict)
    """What the user named. A run that cannot use one of these is refused."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """What holds otherwise: a command's defaults, or a shipped or stored file."""

    def values(self) -> dict[str, Any]:
        """Both together. A budget or a `Rules` that was said replaces the default one whole."""
        replaced = {*_BUDGET} if self.said.keys() & _BUDGET else set()
        if not isinstance(self.said.get("rules", ""), str):
            replaced.update(RULE_OPTIONS)
        return {n: v for n, v in self.defaults.items() if n not in replaced} | dict(self.said)


@dataclass(frozen=True, kw_only=True, init=False, eq=False, repr=False)
class Settings:
    """The settings of a run. Each is a TOML key and a flag of `sevens train`.

    An algorithm of your own may declare more, which are given and read in the same way.
    """

    # `dataclasses.replace` passes the caller's keywords, and then every other field. So with this
    # one first, all that comes before it was said, and the rest can be worked out again.
    _sources: InitVar[_Sources] = _Sources()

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
    """Table sizes, from 3 to 7. Each game draws one. A deck too small for 4 makes it 3."""
    view: str = "contest"
    """What the policy sees: contest (the hand and the table) or history, as reader must."""
    reward: Reward = "win"
    """win, cards, pips, places, or your own function as file.py:name. Where every place is
    played for, the default is places."""
    rules: RulesLike = "contest"
    """A preset, contest, shichinarabe or cinquillo, which sets the defaults of the next five."""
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
    alike: Share = 0.0
    """The share of games in which all the opponents are copies of one drawn agent."""
    snapshots: Marks = 10
    """How many snapshots to save, evenly over the run."""
    pool_size: Count = 8
    """How many of the latest snapshots the pool holds."""

    network: str | Callable[..., Any] = "symmetric"
    """symmetric, mlp, lookup, reader, or your own torch module as net.py:Class."""
    width: Width = 32
    """The width of the network's layers."""
    layers: Annotated[int, Gt(0), limits.LAYERS] = 2
    """How many hidden layers an mlp has."""
    activation: Literal["relu", "tanh"] = "relu"
    """An mlp's activation: relu or tanh."""
    sample: bool = False
    """The policy is meant to draw its actions by their probabilities, not to take the best. It is
    then evaluated, pooled and saved as such. By default, as the teacher or `init` does."""

    algorithm: str | type = "ppo"
    """How to learn: ppo; playouts, which is quicker; distil; or your own as file.py:Class."""
    games: Annotated[int, Gt(0), limits.UPDATE_GAMES] = 1024
    """Whole games that each worker plays for one update."""
    teacher: Any = None
    """The agent that distil imitates."""
    advantages: Literal["gae", "paired"] = "gae"
    """In ppo, gae uses the critic; paired plays every legal action out on the true deal."""
    playout: str = "blocker"
    """The heuristic or lookup policy that stands in for slower agents in playouts, or in ppo
    seated for none. The algorithm playouts also seats it as the learner, unless that is lookup."""
    critic: Literal["own-hand", "all-hands"] = "own-hand"
    """What the critic sees besides the table: own-hand or all-hands."""
    critic_width: Width = 32
    """The width of the critic's layers."""
    batch_size: Annotated[int, Ge(2)] = 2048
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
    gamma: Share = 1.0
    """The discount from one decision of a seat to its next."""
    gae_lambda: Share = 0.8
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
    exact: bool = False
    """Also compute the exact NashConv at each evaluation. It takes a small deck."""
    checkpoint_seconds: NotNegative = 5.0
    """Time between checkpoints."""

    def __init__(self, **values: Any) -> None:
        named = dict(takewhile(lambda item: item[0] != "_sources", values.items()))
        earlier, new = values.get("_sources", _Sources()), _sources_of(named)
        sources = _Sources({**earlier.said, **new.said}, {**earlier.defaults, **new.defaults})
        vars(self).update(_resolved(sources), _sources=sources)

    @classmethod
    def from_toml(cls, path: str | Path) -> "Settings":
        """The settings in a TOML file, or in the shipped one of that name, such as "champion".

        What the file leaves out keeps its default.
        """
        named = read_config(path)
        try:
            sources = _sources_of(named)
            return cls(_sources=_Sources(defaults=sources.values()) if is_stored(path) else sources)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with some settings changed. A new `seconds` or `steps` replaces either."""
        changes = {key.replace("-", "_"): value for key, value in changes.items()}
        if changes.keys() & _BUDGET:
            changes = dict.fromkeys(_BUDGET) | changes
        return type(self)(**changes, _sources=_sources(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and values_of(self) == values_of(other)

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{n}={v!r}' for n, v in values_of(self).items())})"


_TYPES = {each.name: each.type for each in fields(Settings)}
NAMES = tuple(_TYPES)
LEARNING = NAMES[NAMES.index("teacher") : NAMES.index("eval_opponents")]
"""The settings that only some algorithms use."""
BASIC_LEARNING = ("batch_size", "epochs", "schedule", "learning_rate", "max_grad_norm")
"""Those of them that an algorithm's `minibatches` and `descend` read."""
_USUAL: dict[str, Any] = {
    each.name: each.default_factory() if callable(each.default_factory) else each.default
    for each in fields(Settings)
}


def said(settings: Settings) -> dict[str, Any]:
    """The settings that the user named, as they were given."""
    return dict(_sources(settings).said)


def stated(settings: Settings) -> dict[str, Any]:
    """Those, and the ones that a shipped or stored file or `with_defaults` has set."""
    return _sources(settings).values()


def with_defaults(settings: Settings, defaults: Mapping[str, Any]) -> Settings:
    """The settings, with these values wherever they state none. No run is refused over these."""
    sources = _sources(settings)
    beneath = _Sources(sources.defaults, defaults).values()
    return Settings(_sources=_Sources(sources.said, beneath))


def settled(values: Mapping[str, Any]) -> Settings:
    """Settings that state each of these values, so that no algorithm's default can change one.

    As in a file, an optional setting that is left out is None. The user has said nothing.
    """
    nones = {name: None for name, usual in _USUAL.items() if usual is None}
    stated = {name: value for name, value in values.items() if name != "_sources"}
    return Settings(_sources=_Sources(defaults=nones | stated))


def forced(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """A copy with these values as they are, even such as no run may start with."""
    changed = copy.copy(settings)
    vars(changed).update(values)
    return changed


def _sources(settings: Settings) -> _Sources:
    sources: _Sources = vars(settings)["_sources"]
    return sources


def values_of(settings: Settings) -> dict[str, Any]:
    """Every value but None, which a file states by leaving the setting out."""
    return {n: v for n, v in vars(settings).items() if v is not None and n != "_sources"}


def _sources_of(named: Mapping[str, Any]) -> _Sources:
    """All of `named` was said, unless it is a record: that states what nobody chose, too.

    A record's rule options that repeat its preset are left out, so that they follow another.
    """
    if not named.keys() >= _SIGNS_OF_A_RECORD:
        return _Sources(named)
    values = _resolved(_Sources(named))
    follow = Rules.of(values["rules"]).to_json()
    follow["reward"] = default_reward(Rules.from_json(values))
    kept = {n: values[n] for n in named if n not in follow or values[n] != follow[n]}
    chosen = {n: v for n, v in kept.items() if n in follow or v != _USUAL.get(n)}
    return _Sources(chosen, kept)


def _resolved(sources: _Sources) -> dict[str, Any]:
    """A checked value for every setting, followed by those of the algorithm's own."""
    given = {name: plain(value, name) for name, value in sources.values().items()}
    own = {name: given.pop(name) for name in sorted(given.keys() - NAMES)}
    if "opponents" in given:
        given["opponents"] = opponent_weights(given["opponents"])
    if isinstance(given.get("passes"), str):
        given["passes"] = passes_from_word(given["passes"])
    preset = given.pop("rules", "contest")
    rules = Rules.of(preset, **{name: given.pop(name) for name in RULE_OPTIONS if name in given})

    values: dict[str, Any] = _USUAL | {"reward": default_reward(rules)} | checked(_TYPES, given)
    if values["network"] == "reader" and "view" not in given:
        values["view"] = "history"  # It can have no other.
    values |= rules.to_json() | {"rules": str(Rules.of(preset)).partition(",")[0]}
    values["opponents"] = dict(values["opponents"])
    players = values["players"] if "players" in given else None
    values["players"] = Options(players, values["view"], rules=rules).players
    values["reward"] = reward_from_word(values["reward"])
    _check_together(values, given)
    if values["algorithm"] not in ALGORITHMS:
        return values | own  # Only its class can tell whether it has them.
    for name in sorted(own.keys() & sources.said.keys()):
        cure = suggestion(name, NAMES) or " `sevens train --help` lists them all."
        raise UserError(f"There is no setting '{name}'.{cure}")
    return values


def _check_together(values: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    if values["seconds"] is not None and values["steps"] is not None:
        raise UserError("Give seconds or steps, not both.")
    algorithm = values["algorithm"]
    if algorithm in ALGORITHMS and (algorithm == "distil") != (values["teacher"] is not None):
        raise UserError("The algorithm distil needs a teacher, and no other takes one.")
    words = {n: v for n, v in given.items() if isinstance(v, str) and v != UNNAMED}
    words = {name: word for name, word in words.items() if not names_code(word)}
    if "algorithm" in words:
        check_choice("algorithm", algorithm, (*ALGORITHMS, "file.py:Class"))
    if "reward" in words:
        check_choice("reward", words["reward"], (*REWARDS, "file.py:name"))
    if "network" in words:
        from ...nets.kinds.registry import KINDS  # It loads Numba, which `sevens --help` must not.

        check_choice("network", words["network"], (*KINDS, "net.py:Class"))
