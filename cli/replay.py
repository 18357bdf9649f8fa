"""`sevens replay`."""

from pathlib import Path

from . import flags


def command(
    file: Path,
    /,
    *,
    game: int = 1,
    agent: str | None = None,
    seat: int | None = None,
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
        The agent whose probabilities and disagreements the page shows; by default, the best
        built-in one for the game's rules.
    seat
        Follow this seat, counting from 0, and leave the other hands out of the page.
    out
        The page to write; by default, a new file under runs/.
    """
    from ..viewer import replay

    asked = None if agent is None else flags.load_one(agent, move_timeout)
    page = replay(file, out, game=game, agent=asked, seat=seat)
    print(f"Open {page} in a browser.")
