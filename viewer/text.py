"""Hands, seats and explanations as terminal text. Colour only ever repeats what the text says."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from ..render.text_table import card_text, table_text
from ..rules.cards import Card
from .explanations import Explanation


def cards_text(cards: Iterable[Card], marked: Collection[Card] = ()) -> Text:
    """Cards in a row, with the marked ones in brackets."""
    return Text(" ").join(
        Text.assemble(("[", "bold green"), card_text(card), ("]", "bold green"))
        if card in marked
        else card_text(card)
        for card in cards
    )


def position_text(
    table: Iterable[Card],
    others: Iterable[tuple[str, int, Sequence[Card]]],
    hand: Iterable[Card],
    playable: Collection[Card],
) -> Group:
    """What a seat sees. `others` has each other seat's name, hand size and ruled-out cards."""
    seats = Table.grid(padding=(0, 2))
    seats.add_column(max_width=28, overflow="fold")
    seats.add_column(justify="right", no_wrap=True)
    for name, size, lacks in others:
        passes = Text("does not hold ") + cards_text(lacks) if lacks else Text()
        seats.add_row(Text(name), f"{size} card{'s' if size != 1 else ' '}", passes)
    return Group(table_text(table), "", seats, "", Text("hand      ") + cards_text(hand, playable))


def estimates_table(explanation: Explanation) -> Table:
    """A row for each playable card."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Card")
    for header in ("Probability", "Wins", "95% interval", f"Against {explanation.choice}"):
        table.add_column(header, justify="right", no_wrap=True)
    table.add_column("Heuristics")
    for row in explanation.cards:
        lead = f"{100 * row.lead:+.1f} +/- {50 * (row.lead_high - row.lead_low):.1f}"
        table.add_row(
            card_text(row.card),
            f"{row.probability:.1%}",
            f"{row.win_rate:.1%}",
            f"{100 * row.low:.1f} to {row.high:.1%}",
            "chosen" if row.card == explanation.choice else lead,
            ", ".join(name for name, card in explanation.heuristics.items() if card == row.card),
        )
    return table


def explanation_text(explanation: Explanation) -> Group:
    """The position, the agent's choice, the estimates, and what they rest on."""
    sizes, seat = explanation.hand_sizes, explanation.seat
    players = len(sizes) + 1
    if seat is None:
        title = f"Assuming {players} players, with other hands of {', '.join(map(str, sizes))}."
        names = ["next seat"] + ["then"] * (players - 2)
    else:
        title = f"Move {explanation.move}: seat {seat} is to play."
        title += f" In the game it laid {explanation.played}." if explanation.played else ""
        names = [f"seat {(seat + offset) % players}" for offset in range(1, players)]
    others = zip(names, sizes, explanation.ruled_out, strict=True)
    playable = [row.card for row in explanation.cards]
    return Group(
        Text(f"{title}\n"),
        position_text(explanation.table, others, explanation.hand, playable),
        Text(f"\n{explanation.agent} lays {explanation.choice}.\n"),
        estimates_table(explanation),
        Text(
            f"\nWins are over {explanation.redeals:,} redeals of the hidden cards, each played out "
            "with this seat\nas blocker and the others as smarty.",
            "dim",
        ),
    )
