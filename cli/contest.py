"""`sevens contest`."""

from dataclasses import asdict

from . import flags, tables
from .output import print_json, progress_bar


def command(
    *agents: str,
    weeks: int = 1,
    repeats: int | None = None,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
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

    contest = Contest(flags.load_all(agents, move_timeout), weeks, repeats, seed, threads)
    with progress_bar(contest.games) as advance:
        result = contest.run(advance)
    if json:
        return print_json(asdict(result))
    table = tables.table("Agent", "Points", "Mean points", "Titles", "95% interval", "Faults")
    for row in result.standings:
        table.add_row(
            row.agent,
            f"{row.points:,}",
            f"{row.mean_points:,.1f}",
            f"{row.titles:.1%}",
            f"{100 * row.low:.1f} to {row.high:.1%}",
            tables.fault_list(row.fault_kinds),
        )
    plural = "s" * (result.repeats > 1)
    tables.show(
        table,
        f"Points are from one {weeks}-week contest: {weeks * len(result.standings):,} games each, "
        f"at tables of {'+'.join(map(str, result.tables))}.",
        f"Mean points and titles are over {result.repeats:,} such contest{plural}.",
    )
