import re

import plain_rules
import pytest
from hypothesis import given
from hypothesis import strategies as st
from protocol_cases import BROKEN_FILES

from sevens.agents.hosting.protocol import format_input, packed_lines, parse_input
from sevens.export.contest.cases import LOOSE_FILES, POSITIONS
from sevens.rules import UserError
from sevens.rules.cards import mask_of


def test_input_is_written_in_the_strict_form():
    table = [rank + "C" for rank in "3456789T"] + ["7D"] + [rank + "H" for rank in "456789"]
    text = format_input(mask_of(["3H", "KC", "AH", "2C", "9D"]), mask_of(table))
    assert text == b"2C KC 9D AH 3H\r\nC3T\r\nD7\r\nH49\r\nS\r\n"


@given(st.integers(0, 9999), st.integers(3, 7))
def test_every_position_of_a_game_reads_back(seed, players):
    game = plain_rules.PlainGame(plain_rules.shuffled_hands(seed, players))
    while game.winner is None:
        hand, table, playable = map(mask_of, (game.hands[game.turn], game.table, game.playable()))
        if playable:
            rows = parse_input(format_input(hand, table)).rows
            assert rows[["hand", "table", "playable"]].item() == (hand, table, playable)
        game.play((game.playable() or [None])[-1])


@pytest.mark.parametrize("case", POSITIONS + LOOSE_FILES, ids=lambda case: case.name)
def test_a_file_is_read_as_the_clean_one(case, recwarn):
    [view], [clean] = parse_input(case.text), parse_input(case.clean or case.text)
    assert view == clean and mask_of(view.playable) == mask_of(case.playable.split())
    assert bool(recwarn) == bool(case.message)


@pytest.mark.parametrize("case", BROKEN_FILES, ids=lambda case: case.name)
def test_a_broken_file_is_refused_by_cause_and_line(case):
    with pytest.raises(UserError, match=re.escape(case.message)):
        parse_input(case.text)


@pytest.mark.parametrize(
    "text", [b"TH", b"th\n", b"10H\r\n", b"\r\n TH ", b"\xef\xbb\xbfTH", "10h\r\n".encode("utf-16")]
)
def test_a_move_is_read_leniently(text):
    assert "".join(packed_lines(text)) == "TH"
