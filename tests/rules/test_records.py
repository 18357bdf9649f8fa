import json
import tracemalloc

import pytest
from specimens import SAMPLES

from sevens.rules import UserError, read_records
from sevens.rules.records import record_line

SAMPLE = SAMPLES / "records-v1.jsonl"


@pytest.mark.parametrize(
    ("version", "rules"),
    [
        (1, ["contest"] * 3),
        (2, ["shichinarabe", "contest, opening all", "contest, passes 1"]),
        (3, ["cinquillo", "contest, passes 1, suits 2, ranks 6"]),
    ],
)
def test_records_of_every_version_replay_whole(version, rules):
    sample = SAMPLES / f"records-v{version}.jsonl"
    records = list(read_records(sample))
    assert [str(record.game.rules) for record in records] == rules
    for record, line in zip(records, sample.read_text().splitlines(), strict=True):
        again = json.loads(record_line(record.game, record.agents))
        assert json.loads(line).items() <= (again | {"version": version}).items()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_is_not_utf_8_is_refused_and_not_garbled(tmp_path, encoding):
    game = json.loads(SAMPLE.read_text().splitlines()[0]) | {"agents": ["Zoë", "b", "c"]}
    (tmp_path / "games").write_text(json.dumps(game, ensure_ascii=False), encoding)
    with pytest.raises(UserError, match="not UTF-8"):
        list(read_records(tmp_path / "games"))


def test_a_file_that_an_editor_saved_again_holds_the_same_games(tmp_path):
    (tmp_path / "games").write_text(SAMPLE.read_text().replace("\n", "\r\n\r\n"), "utf-8-sig")
    again = [record.game.history for record in read_records(tmp_path / "games")]
    assert again == [record.game.history for record in read_records(SAMPLE)]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda game: {"version": 4}, "Upgrade"),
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


def test_a_record_whose_places_were_edited_is_refused(tmp_path):
    game = json.loads((SAMPLES / "records-v2.jsonl").read_text().splitlines()[0])
    (tmp_path / "games").write_text(json.dumps(game | {"places": game["places"][::-1]}))
    with pytest.raises(UserError, match="line 1: The moves lead to the places"):
        list(read_records(tmp_path / "games"))


def test_the_first_game_is_read_without_the_rest_of_the_file(tmp_path):
    with (tmp_path / "games").open("w") as file:
        file.write(SAMPLE.read_text())
        file.truncate(500_000_000)
    tracemalloc.start()
    try:
        records = read_records(tmp_path / "games")
        assert next(records).game.players == 3
        with pytest.raises(UserError, match="line 4: The limit is"):
            list(records)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("line", "words"),
    [("[" * 100_000, "nested"), ('{"version": ' + "1" * 5000 + "}", "thousands of digits")],
    ids=["nested", "digits"],
)
def test_a_line_that_would_overwhelm_the_parser_is_refused(tmp_path, line, words):
    (tmp_path / "games").write_text(line)
    with pytest.raises(UserError, match=f"line 1: .*{words}"):
        list(read_records(tmp_path / "games"))
