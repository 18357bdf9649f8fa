"""`sevens study`."""

from . import flags
from .summaries import show_result


def command(
    *,
    games: int = 100_000,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    json: flags.Json = False,
) -> None:
    """Repeat the Sevens study of the blog "things change", with its figures beside ours.

    Parameters
    ----------
    games
        How many games to play in each of the five line-ups.
    """
    from ..league.study import study

    result = study(games, seed, threads, rule_flags.chosen())
    show_result(result, json=json)
