"""Flags and arguments that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, Token

from ..support.errors import UserError

if TYPE_CHECKING:
    from ..agents import Agent

Seed = Annotated[int, Parameter(help="Chooses the deals. The same seed gives the same result.")]
Threads = Annotated[int | None, Parameter(help="Tables played at once; by default, one a core.")]
Opening = Annotated[str, Parameter(help="The seven that must be laid first, or `any`.")]
MoveTimeout = Annotated[float, Parameter(help="Seconds that an outside program has for a move.")]
Record = Annotated[Path | None, Parameter(help="A new file for the games, for `sevens replay`.")]
Json = Annotated[bool, Parameter(help="Print the result as one JSON object.")]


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
    from ..league.entrants import expand

    if not 0 < move_timeout < float("inf"):
        raise UserError(f"--move-timeout must be a number of seconds above 0, not {move_timeout}.")
    found = [path for name in names for path in expand(name)]
    loaded = {name: load(name, move_timeout=move_timeout) for name in dict.fromkeys(found)}
    return [loaded[name] for name in found]
