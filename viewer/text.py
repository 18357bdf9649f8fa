"""Hands, seats and explanations as terminal text. Colour only ever repeats what the text says."""

from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from textwrap import fill
from typing import NamedTuple

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from ..render.text_table import card_text, table_text
from ..render.words import counted, ordinal
from ..rules.cards import RANKS, Card, Move
from .explanations import Explanation


class Other(NamedTuple):
    """What a seat knows of another."""

    name: str
    size: int
    ruled_out: Sequence[Card]
    passes_left: int
    place: int | None


def move_text(move: Move) -> Text:
    """A card, or the word "pass"."""
    return card_text(move) if isinstance(move, Card) else Text(move)


def cards_text(cards: Iterable[Card], marked: Collection[Move] = ()) -> Text:
    """Cards in a row, with the marked ones in brackets."""
    return Text(" ").join(
        Text.assemble(("[", "bold green"), card_text(card), ("]", "bold green"))
        if card in marked
        else card_text(card)
        for card in cards
    )


def position_text(
    table: Text,
    others: Iterable[Other],
    hand: Iterable[Card],
    legal: Collection[Move],
    passes_left: int | None,
) -> Group:
    """What a seat sees. Its own `passes_left` is None under forced play."""
    seats = Table.grid(padding=(0, 2))
    seats.add_column(max_width=28, overflow="fold")
    seats.add_column(justify="right", no_wrap=True)
    for other in others:
        notes = [] if passes_left is None else [Text(_passes_text(other.passes_left))]
        if other.ruled_out:
            notes.append(Text("does not hold ") + cards_text(other.ruled_out))
        size = f"{other.size} card{'s' if other.size != 1 else ' '}"
        if other.place:
            size, notes = f"{ordinal(other.place)} place", []
        seats.add_row(Text(other.name), size, Text(", ").join(notes))
    own = [Text("hand      ") + cards_text(hand, legal)]
    if passes_left is not None:
        own.append(Text(f"          {_passes_text(passes_left)}"))
    return Group(table, "", seats, "", *own)


def _passes_text(left: int) -> str:
    return f"{counted(left, 'pass', 'passes')} left"


def estimates_table(explanation: Explanation) -> Table:
    """A row for each legal move."""
    summary = explanation.summary()
    first, *figures, last = summary.headings
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(first)
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column(last)
    for row, cells in zip(explanation.cards, summary.cells, strict=True):
        table.add_row(move_text(row.card), *cells[1:])
    return table


def _holders_text(told: Explanation) -> Group:
    summary = told.holders_summary()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for heading in summary.headings:
        table.add_column(heading, justify="right" if heading in RANKS else "left", min_width=3)
    for cells, following in zip_longest(summary.cells, summary.cells[1:]):
        table.add_row(*cells, end_section=bool(following) and following[0] != cells[0])
    return Group(Text(f"\n{summary.notes[0]}\n"), table)


def explanation_text(told: Explanation) -> Group:
    """The position, the agent's choice, the estimates, and what they rest on."""
    sizes, seat = told.hand_sizes, told.seat
    players = len(sizes) + 1
    if seat is None:
        title = f"Assuming {players} players, with other hands of {', '.join(map(str, sizes))}."
    else:
        title = f"Move {told.move}: seat {seat} is to play."
        if told.played:
            deed = "passed" if told.played == "pass" else f"laid {told.played}"
            title += f" In the game it {deed}."
    others = map(Other, told.others, sizes, told.ruled_out, told.passes_left[1:], told.places[1:])
    passes_left = told.passes_left[0] if told.rules.passes else None
    table = table_text(told.table, told.stranded)
    choice, method = told.summary().notes
    return Group(
        Text(f"{title}\n"),
        position_text(table, others, told.hand, [row.card for row in told.cards], passes_left),
        Text(f"\n{choice}\n"),
        estimates_table(told),
        Text("\n" + fill(method, 80), "dim"),
        *([_holders_text(told)] if told.holders else []),
    )
