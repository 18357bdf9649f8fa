"""`sevens explain`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from . import flags
from .output import console, print_json


def command(
    agent: str | None = None,
    file: Path | None = None,
    /,
    *,
    game: int | None = None,
    move: int | None = None,
    players: int | None = None,
    hand_sizes: Annotated[tuple[int, ...] | None, flags.NUMBERS] = None,
    redeals: int = 20_000,
    seed: int = 0,
    move_timeout: flags.MoveTimeout = 5.0,
    json: flags.Json = False,
) -> None:
    """Show an agent's probability for each legal move, and each move's chance to win.

    Parameters
    ----------
    agent
        The agent to ask; by default, the best built-in one that can see the position. sleuth also
        shows who probably holds each hidden card.
    file
        Recorded games, or a position in the contest's input.txt form; by default, input.txt.
    game
        Which recorded game, counting from 1; by default, the first.
    move
        Which of its moves, as `sevens replay` numbers them; by default, the first with a choice.
    players
        For an input.txt, the size of the table; by default, 4.
    hand_sizes
        For an input.txt, the other hands' sizes from the next seat on; by default, even.
    redeals
        How many deals of the hidden cards each move is played out on.
    seed
        Chooses the redeals.
    """
    from ..viewer import explain
    from ..viewer.text import explanation_text

    if agent and not file and agent.endswith((".jsonl", ".txt")):
        file, agent = Path(agent), None
    asked = None if agent is None else flags.load_one(agent, move_timeout)
    explanation = explain(
        asked, file or "input.txt", game=game, move=move, players=players,
        hand_sizes=hand_sizes, redeals=redeals, seed=seed,
    )  # fmt: skip
    if json:
        return print_json(asdict(explanation))
    console().print(explanation_text(explanation))
