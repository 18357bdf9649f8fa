"""Printing a result's own table."""

from ..support.tabular import Summary, printable
from . import tables


def show_summary(summary: Summary) -> None:
    """Print the table and its notes."""
    table = tables.table(*summary.headings)
    for row in summary.cells:
        table.add_row(*map(printable, row))
    tables.show(table, *map(printable, summary.notes))
