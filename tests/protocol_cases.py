"""Every case of the contest's protocol: those of `check-bot`, and the files that are refused."""

from sevens.agents.hosting.protocol import MAX_BYTES
from sevens.export.contest.cases import LOOSE_FILES, POSITIONS, Case, with_crlf


def _broken(name: str, lines: str, message: str) -> Case:
    return Case(name, with_crlf(lines), message=message)


BROKEN_FILES = (
    _broken("an unknown card", "2C 1X/C3T/D7/H49/S", "line 1: unknown card '1X'"),
    _broken("half a card", "/2C K/C3T/D7/H49/S", "line 2: unknown card 'K'"),
    _broken("an unknown value", "2C/C3T/D7/H4X/S", "line 4: unknown card or suit in 'H4X'"),
    _broken("an unknown suit", "2C/C3T/D7/H49/X7", "line 5: unknown card or suit in 'X7'"),
    _broken("three values", "2C/C37T/D7/H49/S", "line 2: unknown card or suit in 'C37T'"),
    _broken("a missing suit line", "2C/C3T/H49/S", "line 5: missing suit line 'D'"),
    _broken("a repeated suit line", "2C/C3T/D7/H49/S/D7", "line 6: repeated suit line 'D'"),
    _broken("a run without its seven", "2C/C3T/D7/H9J/S", "line 4: run without its seven 'H9J'"),
    _broken("a lone card", "2C/C3/D7/H/S", "line 2: run without its seven 'C3'"),
    _broken("no playable card", "KC AH/C3T/D7/H49/S", "line 1: no playable card"),
    _broken("an empty table without 7D", "7C 7H/C/D/H/S", "line 1: no playable card"),
    _broken("only laid cards", "7D/C/D7/H/S", "line 1: no playable card"),
    Case("an empty file", b"", message="line 1: the hand is missing"),
    Case("a file of zeros", bytes(40), message="line 1: unknown card '??'"),
    Case("over 64 KiB", POSITIONS[0].text.ljust(MAX_BYTES + 1), message="the file is over 64 KiB"),
)

CASES = POSITIONS + LOOSE_FILES + BROKEN_FILES
