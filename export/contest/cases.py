"""The protocol's cases, in the one table that `check-bot` and every language's tests use."""

import codecs
from dataclasses import dataclass

from ...agents.hosting.protocol import MAX_BYTES


@dataclass(frozen=True)
class Case:
    """An input.txt, and what must come of it."""

    name: str
    text: bytes
    playable: str = ""
    """The playable cards."""
    clean: bytes = b""
    """The strict file that it must be read as, if it is a loose one."""
    message: str = ""
    """What a bot must say: why it refuses the file, or else its warning."""


def _file(lines: str) -> bytes:
    """A file with CRLF line ends, from lines set apart by slashes."""
    return "".join(line + "\r\n" for line in lines.split("/")).encode()


_CLEAN = _file("2C JC KC 9D AH 3H TH TS/C3T/D7/H49/S")
_TEXT = _CLEAN.decode()


def _loose(name: str, text: bytes, message: str = "") -> Case:
    return Case(name, text, "2C JC 3H TH", _CLEAN, message)


def _replaced(name: str, old: str, new: str) -> Case:
    return _loose(name, _TEXT.replace(old, new).encode())


def _broken(name: str, lines: str, message: str) -> Case:
    return Case(name, _file(lines), message=message)


# Files that the contest's host could write.
POSITIONS = (
    Case("the challenge's example", _file("2C KC 9D 3H AH/C3T/D7/H49/S"), "2C 3H"),
    Case("the opening", _file("AC 5C 9C 2D 7D JD 3H 4H QH 2S 6S 8S KS/C/D/H/S"), "7D"),
    Case("the opening with every seven", _file("7C 6D 7D 8D 7H 7S KS/C/D/H/S"), "7D"),
    Case("a lone seven on the table", _file("6C 8C 6D 8D 6H 8S/C/D7/H/S"), "6D 8D"),
    Case("only sevens to lay", _file("7C 5D 9D 7H 7S/C/D7/H/S"), "7C 7H 7S"),
    Case("the last card", _file("KS/CAK/DAK/HAK/SAQ"), "KS"),
    Case("an ace and a king", _file("AC KD 2H/C29/D5Q/H7/S"), "AC KD"),
    Case("no wrapping round", _file("AC KD AH TS/C7K/DA7/H7K/S79"), "TS"),
    Case("no crossing suits", _file("AD KD 6S/C7K/D68/HA7/S7"), "6S"),
    Case("tens", _file("TC JD 9H TH/C79/D7T/H7/S"), "TC JD"),
    Case(
        "eight playable cards",
        _file("6C 8C 5D 9D 4H TH 3S JS/C7/D68/H59/S4T"),
        "6C 8C 5D 9D 4H TH 3S JS",
    ),
    Case(
        "eighteen cards",
        _file("AC 2C 3C 4C 5C 6C 8C 9C TC JC QC KC 8D AH KH AS QS KS/C/D7/H/S"),
        "8D",
    ),
    Case("a hand in any order", _file("KS 8D AC 7H 2D 6D/C/D7/H/S"), "6D 8D 7H"),
)

# Files that people and other hosts write.
LOOSE_FILES = (
    _replaced("LF line ends", "\r\n", "\n"),
    _replaced("CR line ends", "\r\n", "\r"),
    _loose("no final newline", _CLEAN.rstrip()),
    _loose("blank lines", b"\r\n \n" + _CLEAN.replace(b"\r\n", b"\r\n\t\r\n\n")),
    _loose("UTF-8 with a BOM", codecs.BOM_UTF8 + _CLEAN),
    _loose("UTF-16, little-endian", codecs.BOM_UTF16_LE + _TEXT.encode("utf-16-le")),
    _loose("UTF-16, big-endian", codecs.BOM_UTF16_BE + _TEXT.encode("utf-16-be")),
    _loose("lower case", _CLEAN.lower()),
    _replaced("tabs", " ", "\t"),
    _replaced("commas", " ", ", "),
    _replaced("repeated spaces", " ", "   "),
    _replaced("spaces round each line", "\r\n", " \r\n "),
    _replaced("non-breaking spaces", " ", "\xa0"),
    _loose("non-breaking spaces in UTF-16", _TEXT.replace(" ", "\xa0").encode("utf-16")),
    _loose("non-breaking spaces in Windows-1252", _CLEAN.replace(b" ", b"\xa0")),
    _replaced("10H for TH", "TH", "10H"),
    _replaced("suit lines in another order", "C3T\r\nD7\r\nH49\r\nS", "S\r\nH49\r\nC3T\r\nD7"),
    _replaced("D77 for D7", "D7", "D77"),
    _replaced("C 3 T for C3T", "C3T", "C 3 T"),
    _replaced("C310 for C3T", "C3T", "C310"),
    _replaced("CT3 for C3T", "C3T", "CT3"),
    _loose("exactly 64 KiB", _CLEAN.ljust(MAX_BYTES)),
    _loose(
        "cards both in the hand and on the table",
        b"9H 3C " + _CLEAN,
        "warning: in the hand, but counted as on the table: 3C 9H",
    ),
    Case("a suit open before diamonds", _file("6C 7D 8D 7S/C7/D/H/S"), "6C 7D 7S"),
)

# Files that must be refused.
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
    Case("over 64 KiB", _CLEAN.ljust(MAX_BYTES + 1), message="the file is over 64 KiB"),
)

CASES = POSITIONS + LOOSE_FILES + BROKEN_FILES
