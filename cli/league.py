"""`sevens league`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ..support.errors import UserError
from ..support.limits import LEAGUE_AGENTS
from ..support.tabular import Cells, Summary
from ..support.writing import unused_path
from . import flags
from .output import advice_on_ctrl_c, console, print_json
from .summaries import show_summary
from .watchdog import watchdog

if TYPE_CHECKING:
    from ..league.stored.standings import TableSize

_SIZES = Parameter(converter=flags.whole_numbers, show_default=False)


@watchdog()
def command(
    *agents: str,
    games: int = 100_000,
    out: Path | None = None,
    players: Annotated[tuple[int, ...], _SIZES] = (),
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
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
        The table size, or several, as in 3 4 5 or 3,4,5; by default 4, if the deck allows.
    """
    from ..agents.names import expand
    from ..league.stored.leagues import League
    from ..league.stored.report import FEW_AGENTS, REPORT_FILE, as_json, with_short_names

    out = out or unused_path(Path("runs/league"))
    names, sizes = _names_and_sizes(agents, players)
    LEAGUE_AGENTS.check(sum(len(expand(name)) for name in names))
    entrants, rules = flags.load_all(names, move_timeout), rule_flags.chosen()
    league = League(entrants, games, sizes or None, seed, threads, rules, out, record)
    with advice_on_ctrl_c(out, " and another --record" if record else ""), league:
        if league.games_stored:
            stored = f"{league.games_stored:,} games are stored; {league.games_left:,} to play."
            console(stderr=True).print(stored)
        result = league.run()
    if json:
        return print_json(as_json(result))
    if console().is_terminal:
        result = with_short_names(result)
    if len(result.standings) <= FEW_AGENTS:
        for size in result.by_size:
            show_summary(_cross_play(size))
    standings = result.summary()
    show_summary(replace(standings, notes=[*standings.notes, f"Report: {out / REPORT_FILE}"]))


def _names_and_sizes(words: Sequence[str], players: Sequence[int]) -> tuple[list[str], list[int]]:
    """Agents may follow `--players 3`, so the 4 of `--players 3 4` arrives among them."""
    names, sizes = [], list(players)
    for word in words:
        if not re.fullmatch(r"(\d{1,9},)*\d{1,9},?", word) or os.path.lexists(word):
            names.append(word)
        elif players:
            sizes += map(int, word.rstrip(",").split(","))
        else:
            raise UserError(f"{word} is not an agent. Give table sizes as in --players 3 4.")
    return names, sizes


def _cross_play(size: "TableSize") -> Summary:
    rows: list[Cells] = []
    for rank, row in enumerate(size.agents, start=1):
        rates = {name: f"{rate.win_rate:.1%}" for name, rate in row.among.items()}
        among = {f"among {n}": rates.get(o.agent, "") for n, o in enumerate(size.agents, start=1)}
        rows.append({"": str(rank), "Agent": row.agent, **among})
    note = f"Each alone at a table of {size.players}, where par is {1 / size.players:.1%}."
    return Summary(rows, [note, ""])
