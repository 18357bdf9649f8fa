"""`sevens study`."""

import textwrap
from dataclasses import asdict

from . import flags, tables
from .output import print_json, progress_bar


def command(
    *,
    games: int = 100_000,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    json: flags.Json = False,
) -> None:
    """Repeat the Sevens study of the blog "things change", with its figures beside ours.

    Parameters
    ----------
    games
        How many games to play in each of the five line-ups.
    """
    from ..league.study import ASSUMPTIONS, BLOG, study

    with progress_bar(games * len(BLOG)) as advance:
        figures = study(games, seed, threads, advance)
    games += -games % 4
    if json:
        rows = [asdict(figure) for figure in figures]
        return print_json({"games": games, "figures": rows, "assumptions": ASSUMPTIONS})
    table = tables.table("Line-up", "Agent", "Blog", "Ours", "95% interval", "Difference")
    for figure in figures:
        table.add_row(
            f"{figure.dummies} dummy, {figure.smarties} smarty",
            figure.agent,
            f"{figure.blog:.0%}",
            f"{figure.win_rate:.2%}",
            tables.percent_range(figure.low, figure.high),
            f"{100 * figure.difference:+.2f}",
        )
    notes = (textwrap.fill(f"- {note}", 80, subsequent_indent="  ") for note in ASSUMPTIONS)
    tables.show(table, f"{games:,} games a line-up. Differences are in points.", *notes)
