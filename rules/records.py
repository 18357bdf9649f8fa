"""Recorded games: JSON Lines, one finished game a line, that replay exactly."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..support.errors import UserError, check_version
from ..support.limits import RECORD_LENGTH
from ..support.reading import parse_json, read_lines
from .game import Game
from .variants import Rules

RECORD_VERSION = 3


@dataclass(frozen=True)
class Record:
    """A finished game, and the name of the agent in each seat."""

    game: Game
    """The game, replayed to its end. `game.after(n)` goes back to an earlier turn."""
    agents: tuple[str, ...]
    """The name of the agent in each seat, from seat 0."""


def record_line(game: Game, agents: Sequence[str]) -> str:
    """A finished game as one line of a record file, with its newline."""
    stored = {
        "version": RECORD_VERSION,
        "agents": list(agents),
        **game.rules.to_json(),
        "hands": [" ".join(hand) for hand in game.deal],
        "moves": " ".join(card or "pass" for _, card in game.history),
        "winner": game.winner,
        "places": game.places,
    }
    return json.dumps(stored) + "\n"


def read_records(path: str | Path) -> Iterator[Record]:
    """Replay a file's games in order. A cut-off or edited one is refused by its line number."""
    empty = True
    for number, line in enumerate(read_lines(Path(path), RECORD_LENGTH), start=1):
        if not line.strip():
            continue
        empty = False
        try:
            record = _replay(parse_json(line))
        except json.JSONDecodeError as error:
            raise UserError(f"{path}, line {number}: it is cut off, or is not JSON.") from error
        except ValueError as error:
            raise UserError(f"{path}, line {number}: {error}") from error
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(
                f"{path}, line {number}: a record needs agents, opening, hands, moves and winner."
            ) from error
        yield record
    if empty:
        raise UserError(f"{path} holds no games. Record some with `sevens match --record`.")


def _replay(stored: dict[str, Any]) -> Record:
    check_version("The record", stored.get("version"), RECORD_VERSION)
    rules = Rules.from_json(stored | {"opening": stored["opening"]})
    game = Game([hand.split() for hand in stored["hands"]], rules=rules)
    for move in stored["moves"].split():
        game.play(move)
    if game.winner is None:
        raise UserError("The moves stop before the game is over.")
    if game.winner != stored["winner"]:
        raise UserError(f"The moves make seat {game.winner} the winner, not {stored['winner']!r}.")
    if stored["version"] > 1 and stored.get("places") != list(game.places):
        raise UserError(f"The moves lead to the places {json.dumps(game.places)}, not those given.")
    agents = stored["agents"]
    if not isinstance(agents, list) or [type(name) for name in agents] != [str] * game.players:
        raise UserError(f"It must name {game.players} agents, one for each hand.")
    return Record(game, tuple(agents))
