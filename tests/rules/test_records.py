import json

import pytest
from specimens import SAMPLES

from sevens.rules import UserError, read_records
from sevens.rules.records import record_line

SAMPLE = SAMPLES / "records-v1.jsonl"


def test_records_of_version_1_replay_and_are_written_back_unchanged():
    records = list(read_records(SAMPLE))
    assert [record.game.players for record in records] == [3, 3, 3]
    assert "".join(record_line(r.game, r.agents) for r in records) == SAMPLE.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_holds_the_same_games(tmp_path, encoding):
    (tmp_path / "games").write_bytes(SAMPLE.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    again = [record.game.history for record in read_records(tmp_path / "games")]
    assert again == [record.game.history for record in read_records(SAMPLE)]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda game: {"version": 2}, "Upgrade"),
        (lambda game: {"winner": (game["winner"] + 1) % 3}, "winner"),
        (lambda game: {"moves": game["moves"][:-3]}, "before the game is over"),
        (lambda game: {"moves": "pass " + game["moves"]}, "7D"),
        (lambda game: {"hands": game["hands"][:1] * 3}, "line 2"),
        (lambda game: {"agents": ["alone"]}, "3 agents"),
        (lambda game: {"moves": None}, "a record needs"),
    ],
)
def test_an_edited_record_is_refused_with_its_line(tmp_path, edit, words):
    first, second, _ = SAMPLE.read_text().splitlines(keepends=True)
    game = json.loads(second)
    (tmp_path / "games").write_text(first + json.dumps(game | edit(game)))
    with pytest.raises(UserError, match="line 2") as refusal:
        list(read_records(tmp_path / "games"))
    assert words in str(refusal.value)


def test_a_cut_off_file_is_refused_with_its_line(tmp_path):
    (tmp_path / "games").write_text(SAMPLE.read_text()[:-20])
    with pytest.raises(UserError, match="line 3: it is cut off"):
        list(read_records(tmp_path / "games"))
