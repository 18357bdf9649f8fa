"""`sevens league`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ..support.errors import UserError
from ..support.files import unused_path
from . import flags, tables
from .output import advice_on_ctrl_c, console, print_json, progress_bar

if TYPE_CHECKING:
    from ..league import LeagueResult

# With more agents than this, cross-play is too wide for a terminal and is left to the report.
_MOST_COLUMNS = 8
_SIZES = Parameter(converter=flags.whole_numbers, show_default=False)


def command(
    *agents: str,
    games: int = 100_000,
    out: Path | None = None,
    players: Annotated[tuple[int, ...], _SIZES] = (4,),
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    opening: flags.Opening = "7D",
    move_timeout: flags.MoveTimeout = 5.0,
    record: flags.Record = None,
    json: flags.Json = False,
) -> None:
    """Rate any number of agents, and mark those that cannot be told apart.

    Run it again with the same --out to continue, to add games, or to add agents.

    Parameters
    ----------
    agents
        Two agents or more. A glob such as "runs/first/snapshots/*" enters all that it matches.
    games
        How many games to play in all, rounded up to whole rounds.
    out
        The folder for the games and the reports; by default, a new one under runs/.
    players
        The table size, or several, as in 3,4,5; by default, 4.
    """
    from ..league.leagues import League
    from ..league.report import REPORT_FILE, as_json

    out = out or unused_path(Path("runs/league"))
    for agent in agents:
        if agent.isdigit() and not Path(agent).exists():
            raise UserError(f"{agent} is not an agent. Join table sizes, as in --players 3,4.")
    entered = flags.load_all(agents, move_timeout)
    league = League(entered, games, players, seed, threads, opening, out, record)
    if stored := league.games - league.games_left:
        console(stderr=True).print(f"{stored:,} games are stored; {league.games_left:,} to play.")
    more = " and another --record" if record else ""
    with advice_on_ctrl_c(out, more), progress_bar(league.games_left) as advance:
        result = league.run(advance)
    if json:
        return print_json(as_json(result))
    if len(entered) <= _MOST_COLUMNS:
        _show_cross_play(result)
    _show_standings(result, out / REPORT_FILE)


def _show_cross_play(result: "LeagueResult") -> None:
    names = [standing.agent for standing in result.standings]
    for size in result.by_size:
        table = tables.table("", "Agent", *(f"among {n}" for n in range(1, len(names) + 1)))
        for rank, row in enumerate(size.agents, start=1):
            rates = (f"{row.among[n].win_rate:.1%}" if n in row.among else "" for n in names)
            table.add_row(str(rank), row.agent, *rates)
        note = f"Each alone at a table of {size.players}, where par is {1 / size.players:.1%}."
        tables.show(table, note, "")


def _show_standings(result: "LeagueResult", report: Path) -> None:
    from ..league.report import short_names, tied_ranks, verdict

    short = short_names(result) if console().is_terminal else {}
    table = tables.table(
        "", "Agent", "Rating", "95% interval", "Wins a seat", "Tied with", "Faults"
    )
    for rank, row in enumerate(result.standings, start=1):
        table.add_row(
            str(rank),
            short.get(row.agent, row.agent),
            f"{row.rating:+.1f}",
            f"{row.low:+.1f} to {row.high:+.1f}",
            f"{row.win_rate:.2%}",
            tied_ranks(result, row) or "none",
            tables.fault_list(row.fault_kinds),
        )
    played = f"This run played {result.new_games:,} in {result.seconds:.2f} s."
    tables.show(
        table, *verdict(result), f"{result.games:,} games are rated. {played}", f"Report: {report}"
    )
