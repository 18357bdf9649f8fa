"""Recorded games: JSON Lines, one finished game a line, that replay exactly."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..support.errors import UserError, check_version
from ..support.files import decode, read_bytes
from .game import Game

RECORD_VERSION = 1


@dataclass(frozen=True)
class Record:
    """A finished game, and the name of the agent in each seat."""

    game: Game
    agents: tuple[str, ...]


def record_line(game: Game, agents: Sequence[str]) -> str:
    """A finished game as one line of a record file, with its newline."""
    stored = {
        "version": RECORD_VERSION,
        "agents": list(agents),
        "opening": game.opening,
        "hands": [" ".join(hand) for hand in game.deal],
        "moves": " ".join(card or "pass" for _, card in game.history),
        "winner": game.winner,
    }
    return json.dumps(stored) + "\n"


def read_records(path: str | Path) -> Iterator[Record]:
    """Replay a file's games in order. A cut-off or edited one is refused by its line number."""
    text = decode(read_bytes(Path(path))).replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise UserError(f"{path} holds no games. Record some with `sevens match --record`.")
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            yield _replay(json.loads(line))
        except json.JSONDecodeError as error:
            raise UserError(f"{path}, line {number}: it is cut off, or is not JSON.") from error
        except UserError as error:
            raise UserError(f"{path}, line {number}: {error}") from error
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(
                f"{path}, line {number}: a record needs agents, opening, hands, moves and winner."
            ) from error


def _replay(stored: dict[str, Any]) -> Record:
    check_version("The record", stored.get("version"), RECORD_VERSION)
    game = Game([hand.split() for hand in stored["hands"]], stored["opening"])
    for move in stored["moves"].split():
        game.play(move)
    if game.winner is None:
        raise UserError("The moves stop before the game is over.")
    if game.winner != stored["winner"]:
        raise UserError(f"The moves make seat {game.winner} the winner, not {stored['winner']!r}.")
    agents = stored["agents"]
    if not isinstance(agents, list) or [type(name) for name in agents] != [str] * game.players:
        raise UserError(f"It must name {game.players} agents, one for each hand.")
    return Record(game, tuple(agents))
