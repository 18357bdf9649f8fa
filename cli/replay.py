"""`sevens replay`."""

from pathlib import Path

from . import flags


def command(
    file: Path,
    /,
    *,
    game: int = 1,
    agent: str = "champion",
    out: Path | None = None,
    move_timeout: flags.MoveTimeout = 5.0,
) -> None:
    """Turn a recorded game into one HTML page, with what an agent makes of each choice.

    Parameters
    ----------
    file
        Games saved by `sevens match --record` or `sevens play --record`.
    game
        Which of them to show, counting from 1.
    agent
        The agent whose probabilities and disagreements the page shows.
    out
        The page to write; by default, a new file under runs/.
    """
    from ..viewer import replay

    page = replay(file, out, game=game, agent=flags.load_one(agent, move_timeout))
    print(f"Open {page} in a browser.")
