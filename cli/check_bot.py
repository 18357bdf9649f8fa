"""`sevens check-bot`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from .output import console, print_json

if TYPE_CHECKING:
    from ..export import BotReport

_PROBLEMS_SHOWN = 3


def command(
    folder: Path,
    /,
    *,
    against: str | None = None,
    games: int = 5,
    seed: int = 0,
    move_timeout: float = 5.0,
    json: bool = False,
) -> int:
    """Build a bot, try it on set positions and in whole games, and report faults and speed.

    The exit status is 1 if the bot fails.

    Parameters
    ----------
    folder
        An exported entry or module, or any folder with a bot.toml or an executable named bot.
    against
        An agent whose every choice the bot must repeat, such as the policy it was exported from.
    games
        Whole games, at tables of 3 to 7, at whose every turn the bot is asked.
    seed
        The seed of the deals.
    move_timeout
        The seconds that the bot may take over a move.
    json
        Print the report as one JSON object.
    """
    from ..export import check_bot

    with console(stderr=True).status("Building and trying the bot"):
        report = check_bot(
            folder, against=against, games=games, seed=seed, move_timeout=move_timeout
        )
    if json:
        print_json(asdict(report))
    else:
        _show(report)
    return 0 if report.passed else 1


def _show(report: "BotReport") -> None:
    for trial in report.trials:
        if not trial.tried:
            print(f"--    {trial.name}: left out after repeated stalls")
            continue
        mark = "ok" if not trial.problems else "FAIL" if trial.required else "note"
        print(f"{mark:6}{trial.name}: {trial.tried - len(trial.problems)} of {trial.tried}")
        for problem in trial.problems[:_PROBLEMS_SHOWN]:
            print(f"        {problem}")
        if len(trial.problems) > _PROBLEMS_SHOWN:
            print(f"        and {len(trial.problems) - _PROBLEMS_SHOWN} more")
    print()
    print("Faults:", ", ".join(f"{n} {kind}" for kind, n in report.faults.items()) or 0)
    if report.agreement is not None:
        print(f"Agreement: {report.agreement:.1%}")
    median, slowest = 1000 * report.move_seconds, 1000 * report.slowest_seconds
    print(f"Time a move: {median:.1f} ms (median), {slowest:.1f} ms at most")
    noted = ", but see the notes" if any(trial.problems for trial in report.trials) else ""
    print(f"The bot passed{noted}." if report.passed else "The bot failed.")
