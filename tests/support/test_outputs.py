import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from specimens import SAMPLES

from sevens.rules import UserError
from sevens.support import outputs
from sevens.support.outputs import check_empty, check_output, claimed, write_output, write_outputs


def test_only_a_file_that_is_as_we_wrote_it_is_replaced(tmp_path):
    path = tmp_path / "table.csv"
    path.touch()
    for text in ("one", "two"):
        check_output(path)
        write_output(path, text)
    path.write_text("edited")
    with pytest.raises(UserError, match="has been edited"):
        check_output(path)
    with pytest.warns(UserWarning, match="table-kept.csv"):
        write_output(path, "three")
    assert (path.read_text(), (tmp_path / "table-kept.csv").read_text()) == ("three", "edited")
    with pytest.raises(UserError, match="someone's work"):
        check_output(tmp_path / "table-kept.csv")


def test_one_kind_of_writer_never_replaces_anothers_file(tmp_path):
    write_output(tmp_path / "file", "a policy")
    with pytest.raises(UserError, match="another command's"):
        check_output(tmp_path / "file", kind="replay")


def test_writers_side_by_side_in_one_folder_keep_each_others_records(tmp_path):
    paths = [tmp_path / str(number) for number in range(12)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda path: write_output(path, path.name), paths))
    assert all(map(outputs.is_ours, paths))


def test_files_stay_ours_when_a_write_is_stopped_halfway(tmp_path, monkeypatch):
    def fail_on_b(path, content, write=outputs.write_atomically):
        if path.name == "b":
            raise KeyboardInterrupt
        write(path, content)

    write_outputs(tmp_path, {"a": "1", "b": "1"})
    monkeypatch.setattr(outputs, "write_atomically", fail_on_b)
    for text in "23":
        with pytest.raises(KeyboardInterrupt):
            write_outputs(tmp_path, {"a": text, "b": text})
        assert outputs.is_ours(tmp_path / "a") and outputs.is_ours(tmp_path / "b")


def test_a_record_of_version_1_is_read(tmp_path):
    shutil.copy(SAMPLES / "exported-v1.json", tmp_path / outputs.RECORD)
    assert all(len(digest) == 64 for digest in outputs.written_in(tmp_path).values())
    assert outputs.written_in(tmp_path)


def test_a_folder_is_free_if_it_holds_only_what_a_killed_command_leaves(tmp_path):
    (tmp_path / "games").mkdir()
    (tmp_path / "games/.ledger.json.0123.partial").touch()
    (tmp_path / ".lock").touch()
    check_empty(tmp_path)
    (tmp_path / "games/notes.txt").touch()
    with pytest.raises(UserError, match="not empty"):
        check_empty(tmp_path)


def test_a_folder_has_one_claimant(tmp_path):
    with claimed(tmp_path, "working"), pytest.raises(UserError, match="Another process is working"):
        claimed(tmp_path, "working").__enter__()
