"""The protocol's cases, which `check-bot` and every language's tests use."""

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


def with_crlf(lines: str) -> bytes:
    """A file with CRLF line ends, from lines set apart by slashes."""
    return "".join(line + "\r\n" for line in lines.split("/")).encode()


_CLEAN = with_crlf("2C JC KC 9D AH 3H TH TS/C3T/D7/H49/S")
_TEXT = _CLEAN.decode()


def _loose(name: str, text: bytes, message: str = "") -> Case:
    return Case(name, text, "2C JC 3H TH", _CLEAN, message)


def _replaced(name: str, old: str, new: str) -> Case:
    return _loose(name, _TEXT.replace(old, new).encode())


# Files that the contest's host could write.
POSITIONS = (
    Case("the challenge's example", with_crlf("2C KC 9D 3H AH/C3T/D7/H49/S"), "2C 3H"),
    Case("the opening", with_crlf("AC 5C 9C 2D 7D JD 3H 4H QH 2S 6S 8S KS/C/D/H/S"), "7D"),
    Case("the opening with every seven", with_crlf("7C 6D 7D 8D 7H 7S KS/C/D/H/S"), "7D"),
    Case("a lone seven on the table", with_crlf("6C 8C 6D 8D 6H 8S/C/D7/H/S"), "6D 8D"),
    Case("only sevens to lay", with_crlf("7C 5D 9D 7H 7S/C/D7/H/S"), "7C 7H 7S"),
    Case("the last card", with_crlf("KS/CAK/DAK/HAK/SAQ"), "KS"),
    Case("an ace and a king", with_crlf("AC KD 2H/C29/D5Q/H7/S"), "AC KD"),
    Case("no wrapping round", with_crlf("AC KD AH TS/C7K/DA7/H7K/S79"), "TS"),
    Case("no crossing suits", with_crlf("AD KD 6S/C7K/D68/HA7/S7"), "6S"),
    Case("tens", with_crlf("TC JD 9H TH/C79/D7T/H7/S"), "TC JD"),
    Case(
        "eight playable cards",
        with_crlf("6C 8C 5D 9D 4H TH 3S JS/C7/D68/H59/S4T"),
        "6C 8C 5D 9D 4H TH 3S JS",
    ),
    Case(
        "eighteen cards",
        with_crlf("AC 2C 3C 4C 5C 6C 8C 9C TC JC QC KC 8D AH KH AS QS KS/C/D7/H/S"),
        "8D",
    ),
    Case("a hand in any order", with_crlf("KS 8D AC 7H 2D 6D/C/D7/H/S"), "6D 8D 7H"),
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
    Case("a suit open before diamonds", with_crlf("6C 7D 8D 7S/C7/D/H/S"), "6C 7D 7S"),
)
