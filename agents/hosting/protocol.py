"""The text of the contest's input.txt and move.txt: written strictly, read leniently."""

import codecs
import re
import warnings
from pathlib import Path

from ...rules.cards import CARDS, DECK, RANKS, SUITS, cards_in, indices_in, mask_of
from ...rules.variants import Rules
from ...rules.view_batch import Views, position_views
from ...support.chance import stream
from ...support.errors import UserError
from ...support.reading import read_bytes

MAX_BYTES = 64 * 1024


def beyond_protocol(rules: Rules) -> str:
    """Why the two files cannot hold the positions and moves of these rules, or "" if they can."""
    if rules.passes is not None:
        return (
            "input.txt holds neither the passes left nor the cards of a seat that is out, and "
            "move.txt cannot pass"
        )
    return "" if rules.deck == DECK else "input.txt cannot say which cards the deck holds"


def format_input(hand: int, table: int) -> bytes:
    """input.txt exactly as the contest's host wrote it; some entries crash on anything looser."""
    lines = [" ".join(cards_in(hand))]
    for number, suit in enumerate(SUITS):
        run = "".join(RANKS[rank] for rank in indices_in(table >> 13 * number & 0x1FFF))
        lines.append(suit + (run[0] + run[-1] if len(run) > 1 else run))
    return "".join(line + "\r\n" for line in lines).encode()


def input_views(path: Path, seed: int = 0) -> Views:
    """`parse_input` for a file."""
    data, key = read_bytes(path, MAX_BYTES + 1), stream(seed, "move")
    try:
        return parse_input(data, key)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse_input(data: bytes, key: int = 0) -> Views:
    """The one view in the bytes of an input.txt. Every exported bot reads it in the same way."""
    if len(data) > MAX_BYTES:
        raise UserError("the file is over 64 KiB")
    lines = [(number, line) for number, line in enumerate(packed_lines(data), start=1) if line]
    if not lines:
        raise UserError("line 1: the hand is missing")
    hand = _parse_hand(*lines[0])
    runs: dict[str, int] = {}
    for number, line in lines[1:]:
        if line[0] in runs:
            raise UserError(f"line {number}: repeated suit line '{line[0]}'")
        runs[line[0]] = _parse_run(number, line)
    for suit in SUITS:
        if suit not in runs:
            raise UserError(f"line {lines[-1][0] + 1}: missing suit line '{suit}'")
    table = sum(runs.values())
    hand, doubled = hand & ~table, " ".join(cards_in(hand & table))
    # With the key alone, an agent that draws lots would draw the same one at every move.
    views = position_views([hand], [table], abs(key) << 104 | hand << 52 | table)
    if not views.rows["playable"][0]:
        raise UserError(f"line {lines[0][0]}: no playable card in the hand")
    if doubled:
        warnings.warn(f"in the hand, but counted as on the table: {doubled}", stacklevel=1)
    return views


def packed_lines(data: bytes) -> list[str]:
    """Either file's lines, in capitals, with T for 10, no separators, and ? for all but ASCII."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data[: len(data) // 2 * 2].decode("utf-16", errors="replace")
    else:
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    # A non-breaking space is C2 A0 in UTF-8, and A0 in UTF-16 and in Windows' code pages.
    text = re.sub("[ \t,]|\xc2?\xa0", "", re.sub("\r\n?", "\n", text).replace("10", "T"))
    return re.sub("[^!-~\n]", "?", text).upper().split("\n")


def _parse_hand(number: int, line: str) -> int:
    for card in (cards := re.findall("..?", line)):
        if card not in CARDS:
            raise UserError(f"line {number}: unknown card '{card}'")
    return mask_of(cards)


def _parse_run(number: int, line: str) -> int:
    if not re.fullmatch(f"[{SUITS}][{RANKS}]{{0,2}}", line):
        raise UserError(f"line {number}: unknown card or suit in '{line[:12]}'")
    ranks = [RANKS.index(rank) for rank in line[1:]]
    if not ranks:
        return 0
    if not min(ranks) <= RANKS.index("7") <= max(ranks):
        raise UserError(f"line {number}: run without its seven '{line}'")
    return (2 << max(ranks)) - (1 << min(ranks)) << 13 * SUITS.index(line[0])
