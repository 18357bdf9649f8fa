"""The game's options, the same for every environment and recorded in policy files."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from ..support.errors import UserError, check_choice
from ..support.option_advice import option
from .core import MAX_PLAYERS, MIN_PLAYERS
from .variants import CONTEST, Rules, RulesLike, check_table, most_players

# Increase this whenever the same deal and moves would give other observations or rewards.
ENV_VERSION = 0

VIEWS = ("contest", "history")
REWARDS = ("win", "cards", "pips", "places")
SKIPS = ("nothing", "passes", "forced")
ILLEGAL_MOVES = ("substitute", "raise")
_UNKNOWN = {"players": (), "reward": "unknown"}

Reward = str | Callable[[Any], Any]


def table_sizes(players: int | Iterable[int] | None, rules: Rules = CONTEST) -> tuple[int, ...]:
    """One player count or several, checked and sorted. By default 4, if the deck allows."""
    plain: Any = max(min(4, most_players(rules)), MIN_PLAYERS) if players is None else players
    plain = plain.tolist() if hasattr(plain, "tolist") else plain  # From NumPy.
    counts: list[Any] = list(plain) if isinstance(plain, Iterable) else [plain]
    if not counts or not all(
        isinstance(count, Integral) and MIN_PLAYERS <= int(count) <= MAX_PLAYERS for count in counts
    ):
        given = counts[0] if len(counts) == 1 else players
        raise UserError(f"Sevens takes {MIN_PLAYERS} to {MAX_PLAYERS} players, not {given!r}.")
    check_table(rules, max(counts))
    return tuple(sorted({int(count) for count in counts}))


def table_size(players: int | None, rules: Rules = CONTEST) -> int:
    """`table_sizes`, for what is done at one size only."""
    size, *others = table_sizes(players, rules)
    if others:
        raise UserError(f"This is for one table size. Give {option('players')} one number.")
    return size


def default_reward(rules: Rules) -> str:
    """The reward of a game that names none."""
    return "places" if rules.finish == "places" else "win"


@dataclass(frozen=True, init=False)
class Options:
    """How games are dealt, shown and scored.

    `rules` is a preset's name or a `Rules`. Rule options such as `passes` change it.
    """

    players: tuple[int, ...]
    """A table size, or several to draw from for each game. By default 4, if the deck allows."""
    view: str
    """`contest`: the hand and the table. `history`: the public record too."""
    reward: Reward
    """`win`, `cards`, `pips`, `places`, or a function from `Outcomes` to each seat's reward."""
    skip: str
    """Which turns are played without asking: `nothing`, `passes` or all `forced` ones."""
    illegal: str
    """On an illegal move, `substitute` a random playable card or `raise`."""
    rules: Rules
    """The rules, with every option that was given."""

    def __init__(
        self,
        players: int | Iterable[int] | None = None,
        view: str = "contest",
        reward: Reward | None = None,
        *,
        skip: str = "forced",
        illegal: str = "substitute",
        rules: RulesLike = "contest",
        **rule_options: Any,
    ) -> None:
        rules = Rules.of(rules, **rule_options)
        reward = default_reward(rules) if reward is None else reward
        check_choice("view", view, VIEWS)
        if not callable(reward):
            check_choice("reward", reward, REWARDS)
        check_choice("skip", skip, SKIPS)
        check_choice("illegal", illegal, ILLEGAL_MOVES)
        vars(self).update(  # A frozen class takes no assignments.
            players=table_sizes(players, rules),
            view=view,
            reward=reward,
            skip=skip,
            illegal=illegal,
            rules=rules,
        )

    def to_json(self) -> dict[str, Any]:
        """The options as a policy file stores them, with each rule option as a key of its own."""
        stored = {name: value for name, value in vars(self).items() if name != "rules"}
        return stored | self.rules.to_json() | {"reward": reward_as_word(self.reward)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Options":
        """The inverse of `to_json`. Rule options that are left out are the contest's."""
        unknown = [name for name in _UNKNOWN if stored[name] in ([], (), _UNKNOWN[name])]
        options: dict[str, Any] = stored | {"reward": reward_from_word(stored["reward"])}
        stand_ins = {"players": MIN_PLAYERS, "reward": None}
        options |= {name: stand_ins[name] for name in unknown}
        return cls(**options).without(*unknown)

    def without(self, *names: str) -> "Options":
        """A copy whose `players` or `reward` is unknown, as an imported model's may be."""
        other = copy.copy(self)
        vars(other).update({name: _UNKNOWN[name] for name in names})
        return other


def reward_as_word(reward: Reward) -> str:
    """A reward as files hold it. They cannot hold a function, and say only that there was one."""
    return "custom" if callable(reward) else reward


def reward_from_word(word: Reward) -> Reward:
    """The inverse of `reward_as_word`, as far as there is one."""
    return _not_stored if word == "custom" else word


def _not_stored(outcomes: object) -> None:
    raise UserError("The reward was a function, which files cannot hold. Pass it again as reward=.")
