"""`sevens replay`."""

from pathlib import Path


def command(
    file: Path, /, *, game: int = 1, agent: str = "champion", out: Path | None = None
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

    print(f"Open {replay(file, out, game=game, agent=agent)} in a browser.")
