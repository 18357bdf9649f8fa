"""Flags and arguments that several commands take."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter, Token

from ..rules.variants import Rules, passes_from_word
from ..support.errors import UserError

if TYPE_CHECKING:
    from ..agents import Agent

Seed = Annotated[int, Parameter(help="Chooses the deals. The same seed gives the same result.")]
Threads = Annotated[int | None, Parameter(help="Tables played at once; by default, one a core.")]
MoveTimeout = Annotated[float, Parameter(help="Seconds that an outside program has for a move.")]
Record = Annotated[Path | None, Parameter(help="A new file for the games, for `sevens replay`.")]
Json = Annotated[bool, Parameter(help="Print the result as one JSON object.")]


@Parameter(name="*", group=Group("The rules"))
@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    """The flags of every command that deals."""

    rules: str = "contest"
    """A preset, contest, shichinarabe or cinquillo. The next flags change it."""
    opening: str | None = None
    """The seven that must be laid first, any, or all to lay every seven before play."""
    passes: str | None = None
    """How often a seat may pass, from 1 to 9, or none for forced play."""
    finish: str | None = None
    """first ends a game with its winner; places plays on until every seat has a place."""
    suits: int | None = None
    """How many of diamonds, hearts, spades and clubs the deck holds, in that order."""
    ranks: int | None = None
    """How many cards a suit has, from 3 to 13: the seven and the ranks nearest to it."""

    def chosen(self) -> Rules:
        """The preset, with the options that were given."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.passes is not None:
            given["passes"] = passes_from_word(self.passes)
        return Rules.of(**given)


NO_RULE_FLAGS = RuleFlags()


def whole_numbers(_: type, tokens: Sequence[Token]) -> tuple[int, ...]:
    """A converter for numbers given as 3 4 5 or as 3,4,5."""
    text = " ".join(token.value for token in tokens)
    try:
        return tuple(int(word) for word in text.replace(",", " ").split())
    except ValueError:
        raise ValueError(f"Give whole numbers, as in 4 or 3,4,5, not '{text}'.") from None


NUMBERS = Parameter(converter=whole_numbers, consume_multiple=True, show_default=False)


def load_one(name: str, move_timeout: float) -> "Agent":
    """The one agent that a name or a glob stands for."""
    first, *others = load_all([name], move_timeout)
    if others:
        raise UserError(f"{name} matches several agents. Name one, or use `sevens league`.")
    return first


def load_all(names: Sequence[str], move_timeout: float) -> list["Agent"]:
    """The agents that names and globs stand for. A repeated name is loaded once."""
    from ..agents import load
    from ..agents.names import expand

    if not 0 < move_timeout < float("inf"):
        raise UserError(f"--move-timeout must be a number of seconds above 0, not {move_timeout}.")
    found = [path for name in names for path in expand(name)]
    loaded = {name: load(name, move_timeout=move_timeout) for name in dict.fromkeys(found)}
    return [loaded[name] for name in found]
