"""Hands, seats and explanations as terminal text. Colour only ever repeats what the text says."""

from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from textwrap import fill

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from ..render.text_table import card_text, table_text
from ..render.words import ordinal
from ..rules.cards import RANKS, Card, Move
from ..rules.variants import Rules
from ..rules.view import View
from .explanations import Explanation
from .words import did, passes_left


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
    view: View, others: Sequence[str], rules: Rules, stranded: Iterable[Card]
) -> Group:
    """What a seat sees, with a name for each of the `others`."""
    seats = Table.grid(padding=(0, 2))
    seats.add_column(max_width=28, overflow="fold")
    seats.add_column(justify="right", no_wrap=True)
    for seat, name in enumerate(others, start=1):
        notes = [Text(passes_left(view.passes_left[seat]))] if rules.passes else []
        if view.ruled_out[seat]:
            notes.append(Text("does not hold ") + cards_text(view.ruled_out[seat]))
        size = f"{view.hand_sizes[seat]} card{'s' if view.hand_sizes[seat] != 1 else ' '}"
        if place := view.places[seat]:
            size, notes = f"{ordinal(place)} place", []
        seats.add_row(Text(name), size, Text(", ").join(notes))
    own = [Text("hand      ") + cards_text(view.hand, view.playable)]
    if rules.passes:
        own.append(Text(f"          {passes_left(view.passes_left[0])}"))
    return Group(table_text(rules.deck, view.table, stranded), "", seats, "", *own)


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
            title += f" In the game it {did(told.played)}."
    view = View(
        hand=told.hand,
        table=told.table,
        playable=tuple(row.card for row in told.cards if isinstance(row.card, Card)),
        hand_sizes=(len(told.hand), *sizes),
        history=(),
        ruled_out=((), *told.ruled_out),
        passes_left=told.passes_left,
        places=told.places,
    )
    choice, method = told.summary().notes
    return Group(
        Text(f"{title}\n"),
        position_text(view, told.others, told.rules, told.stranded),
        Text(f"\n{choice}\n"),
        estimates_table(told),
        Text("\n" + fill(method, 80), "dim"),
        *([_holders_text(told)] if told.holders else []),
    )
