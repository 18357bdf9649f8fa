"""`sevens contest`."""

from . import flags
from .summaries import show_result
from .watchdog import watchdog


@watchdog()
def command(
    *agents: str,
    weeks: int = 1,
    repeats: int | None = None,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    move_timeout: flags.MoveTimeout = 5.0,
    json: flags.Json = False,
) -> None:
    """Play the 2014 challenge's weekly format, and show how often each entrant would win it.

    A week has as many rounds as there are entrants, seated at random. A win is a point.

    Parameters
    ----------
    agents
        Three entrants or more.
    weeks
        The length of the contest.
    repeats
        How many such contests to play; by default 1,000, and as few as 10 for slow agents.
    """
    from ..league.contests import Contest

    entrants = flags.load_all(agents, move_timeout)
    contest = Contest(entrants, weeks, repeats, seed, threads, rule_flags.chosen())

    def show() -> None:
        if (result := contest.result()).games:
            show_result(result, json=json)

    try:
        contest.run()
    except KeyboardInterrupt:
        show()
        raise
    show()
