"""Large, damaged and oddly named input."""

import io
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from specimens import SAMPLES

from sevens.agents import Agent, load
from sevens.league import compare, league, match
from sevens.rules import UserError

TWO = ["smarty", "random"]
THREE = [*TWO, "random"]
POLICY = SAMPLES / "policy-v1" / "symmetric.safetensors"


@pytest.mark.parametrize(
    "arguments",
    [
        ["league", *TWO, "--games", 10**9],
        ["league", *["smarty"] * 1025],
        ["match", *THREE, "--games", 10**30],
        ["match", *THREE, "--threads", 10**6],
        ["compare", *TWO, "--games", 10**30],
        ["contest", *THREE, "--weeks", 10**9],
        ["contest", *THREE, "--repeats", 10**9],
        ["contest", *THREE * 4, "--weeks", 10**4, "--repeats", 10**6],
        ["study", "--games", 10**30],
    ],
    ids=lambda arguments: f"{arguments[0]} {arguments[-2]}",
)
def test_a_size_past_its_limit_is_refused_and_leaves_nothing(sevens, arguments):
    assert sevens(*arguments).refused("The limit is")
    assert not list(Path().iterdir())


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_a_leagues_memory_does_not_grow_with_its_games(tmp_path):
    def peak(games, out):
        return peak_bytes(lambda: league(TWO, games, players=3, threads=1, out=out))

    peak(1, tmp_path / "warm")
    small = peak(1_000_000, tmp_path / "small")
    playing, continuing, unstored = (
        peak(3_000_000, out) for out in [tmp_path / "big"] * 2 + [None]
    )
    assert max(playing, continuing, unstored) < small + 4_000_000


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(SAMPLES / "league-v1", tmp_path / "league"))


def edit_ledger(folder, **changes):
    file = folder / "games" / "ledger.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize("text", ["[" * 100_000, '{"version": ' + "1" * 5000 + "}"], ids=len)
def test_a_ledger_that_no_parser_can_follow_is_damaged(stored, text):
    (stored / "games" / "ledger.json").write_text(text)
    with pytest.raises(UserError, match=r"ledger\.json is damaged"):
        league(TWO, 160, out=stored)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rounds": 10**15}, "The limit is 500,000,000 games"),
        ({"agents": [None] * 2000}, "The limit is 1,024 agents"),
        ({"opening": "8D"}, "damaged"),
        ({"version": 2, "passes": [1]}, "damaged"),
    ],
)
def test_a_ledger_with_impossible_settings_is_refused(stored, changes, cause):
    edit_ledger(stored, **changes)
    with pytest.raises(UserError, match=cause):
        league(TWO, 160, out=stored)


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
@pytest.mark.parametrize("name", ["deals", "faults"])
def test_an_array_that_claims_to_be_huge_is_refused_unread(stored, name, compression):
    file = stored / "games" / "deals.npz"
    with np.load(file) as arrays:
        parts = dict(arrays)
    with zipfile.ZipFile(file, "w", compression) as archive:
        for key, array in parts.items():
            header, content = np.lib.format.header_data_from_array_1_0(array), array.tobytes()
            if key == name:
                header["shape"] = (10**12, *array.shape[1:])
                content = bytes(40_000_000 if compression else 5)
            np.lib.format.write_array_header_1_0(start := io.BytesIO(), header)
            archive.writestr(f"{key}.npy", start.getvalue() + content)

    def refused():
        with pytest.raises(UserError, match=r"deals\.npz is damaged"):
            league(TWO, 160, out=stored)

    assert peak_bytes(refused) < 30_000_000


@pytest.mark.parametrize(("field", "value"), [("seats", 100), ("seats", -1), ("members", -9)])
def test_a_stored_deal_with_no_such_seat_or_agent_is_refused(stored, field, value):
    file = stored / "games" / "deals.npz"
    with np.load(file) as arrays:
        parts = dict(arrays)
    parts["deals"][field][0, 0] = value
    np.savez(file, **parts)
    with pytest.raises(UserError, match=r"deals\.npz is damaged"):
        league(TWO, 160, out=stored)


def test_the_games_of_a_deleted_file_are_replayed_and_a_copied_ones_count_once(stored):
    whole = league(TWO, 160).standings
    shutil.copy(stored / "games" / "deals-2.npz", stored / "games" / "copy.npz")
    (stored / "games" / "deals.npz").unlink()
    mended = league(TWO, 160, out=stored)
    assert 0 < mended.new_games < 160
    assert mended.standings == whole


def test_a_glob_may_have_an_equals_sign_in_its_folder(sevens):
    Path("lr=0.1").mkdir()
    for name in "ab":
        shutil.copy(POLICY, f"lr=0.1/{name}.safetensors")
    result = json.loads(sevens("league", "lr=0.1/*", "A*=smarty", "--games", 1, "--json").out)
    names = {"lr=0.1/a.safetensors", "lr=0.1/b.safetensors", "A*"}
    assert {row["agent"] for row in result["standings"]} == names
    for glob in ("lr=0.1/*.zip", "lr=*/c", "l*=0.1/c", "lr=0.1/?"):
        assert sevens("league", glob, "smarty").refused(f"Nothing matches {glob}")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_an_out_that_is_not_utf8_is_used(tmp_path):
    line = [sys.executable, "-m", "sevens", "league", *TWO, "--games", "16", "--out", b"caf\xe9"]
    strict = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    ran = subprocess.run(line, cwd=tmp_path, env=strict, capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert (tmp_path / os.fsdecode(b"caf\xe9") / "report.html").exists()


@pytest.mark.parametrize(
    "words",
    ["smarty random --players 3 5", "--players 3 5 smarty random", "--players 3,5 smarty random"],
)
def test_table_sizes_may_be_separate_words_before_or_after_the_agents(sevens, words):
    result = json.loads(sevens("league", *words.split(), "--games", 1, "--json").out)
    assert [size["players"] for size in result["by_size"]] == [3, 5]
    assert len(result["standings"]) == 2


def test_a_users_class_sees_only_the_games_that_count_whatever_its_name():
    class Policy(Agent):
        def act(self, views):
            sizes.update(len(view.hand_sizes) for view in views)
            return views.action_masks().argmax(axis=1)

    sizes = set()
    match([Policy(), *THREE], 8)
    assert sizes == {4}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda folder: match(TWO, 4),
        lambda folder: match(THREE, 4, record=folder / "results.json"),
        lambda folder: compare(*TWO, record=folder / "results.json"),
        lambda folder: league(TWO, 4, out=folder, seed=1),
        lambda folder: league(TWO, 4, out=folder.parent),
    ],
)
def test_python_callers_are_not_advised_to_use_flags(stored, mistake):
    with pytest.raises(UserError) as refusal:
        mistake(stored)
    assert " --" not in str(refusal.value)
    assert "`sevens" not in str(refusal.value)


def test_a_saved_policy_is_not_recorded_over(tmp_path):
    saved = (path := load("swift").save(tmp_path / "mine")).read_bytes()
    with pytest.raises(UserError, match="Choose another file"):
        match(["random"] * 4, 4, record=path)
    assert list(tmp_path.glob("mine*")) == [path] and path.read_bytes() == saved
