"""`sevens move`."""

from pathlib import Path

from . import flags


def command(
    agent: str, folder: Path, /, *, seed: int = 0, move_timeout: flags.MoveTimeout = 5.0
) -> None:
    """Answer a folder's input.txt in its move.txt, as a contest bot does.

    Parameters
    ----------
    agent
        Any agent that needs only the hand and the table.
    folder
        The folder that holds input.txt.
    seed
        The seed for an agent that draws lots.
    """
    from ..export.contest.moving import move

    print(move(agent, folder, seed, move_timeout))
