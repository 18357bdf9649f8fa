"""The game's options, the same for every environment and recorded in policy files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from ..support.errors import UserError, check_choice
from .cards import SEVENS, mask_of
from .core import MAX_PLAYERS, MIN_PLAYERS

# Raised whenever the same deal and moves would give other observations or rewards.
ENV_VERSION = 0

OPENINGS = {seven: mask_of([seven]) for seven in ("7C", "7D", "7H", "7S")} | {"any": SEVENS}
VIEWS = ("contest", "history")
REWARDS = ("win", "cards", "pips")
SKIPS = ("nothing", "passes", "forced")
ILLEGAL_MOVES = ("substitute", "raise")

Reward = str | Callable[[Any], Any]


def table_sizes(players: int | Iterable[int]) -> tuple[int, ...]:
    """One player count or several, checked and sorted."""
    counts = list(players) if isinstance(players, Iterable) else [players]
    if not counts or not all(
        isinstance(count, Integral) and MIN_PLAYERS <= count <= MAX_PLAYERS for count in counts
    ):
        given = counts[0] if len(counts) == 1 else players
        raise UserError(f"Sevens takes {MIN_PLAYERS} to {MAX_PLAYERS} players, not {given!r}.")
    return tuple(sorted({int(count) for count in counts}))


@dataclass(frozen=True)
class Options:
    """How games are dealt, shown and scored."""

    players: int | Iterable[int] = 4
    """A table size, or several to draw from for each game."""
    view: str = "contest"
    """`contest`: the hand and the table. `history`: the public record too."""
    reward: Reward = "win"
    """`win`, `cards`, `pips`, or a function from `Outcomes` to each seat's reward."""
    opening: str = "7D"
    """The seven that must be laid first, or `any`."""
    skip: str = "forced"
    """Which turns are played without asking: `nothing`, `passes` or all `forced` ones."""
    illegal: str = "substitute"
    """On an illegal move, `substitute` a random playable card or `raise`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "players", table_sizes(self.players))
        check_choice("view", self.view, VIEWS)
        if not callable(self.reward):
            check_choice("reward", self.reward, REWARDS)
        check_choice("opening", self.opening, OPENINGS)
        check_choice("skip", self.skip, SKIPS)
        check_choice("illegal", self.illegal, ILLEGAL_MOVES)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The table sizes, smallest first."""
        return table_sizes(self.players)

    def to_json(self) -> dict[str, Any]:
        """The options as a policy file stores them."""
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        return stored | {"reward": reward_as_word(self.reward)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Options":
        """The inverse of `to_json`."""
        options: dict[str, Any] = stored | {"reward": reward_from_word(stored["reward"])}
        return cls(**options)


def reward_as_word(reward: Reward) -> str:
    """A reward as files hold it. They cannot hold a function, and say only that there was one."""
    return "custom" if callable(reward) else reward


def reward_from_word(word: Reward) -> Reward:
    """The inverse of `reward_as_word`, as far as there is one."""
    return _not_stored if word == "custom" else word


def _not_stored(outcomes: object) -> None:
    raise UserError("The reward was a function, which files cannot hold. Pass it again as reward=.")
