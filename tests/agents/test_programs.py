import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from specimens import SAMPLES, real_views

from sevens.agents import load
from sevens.agents.asking import Fault
from sevens.agents.hosting.protocol import format_input
from sevens.agents.seating.loop import Seating
from sevens.league import league
from sevens.rules import Rules, UserError
from sevens.rules.cards import card_index, mask_of
from sevens.rules.game_batch import Games
from sevens.rules.view_batch import position_views

pytestmark = [pytest.mark.needs("sh"), pytest.mark.filterwarnings("ignore:.*a random card")]

# 2C and 3H are playable.
POSITION = position_views(
    [mask_of(["2C", "KC", "3H"])],
    [mask_of(["3C", "4C", "5C", "6C", "7C", "7D", *map("{}H".format, "4567")])],
)
FIRST_CARD = "head -c 2 input.txt > move.txt"


@pytest.fixture
def folder(tmp_path):
    """Make a bot folder from a shell script, a bot.toml, or both."""

    def make(script=None, toml=None, name="my bot"):
        path = tmp_path / name
        path.mkdir()
        if script is not None:
            (path / "bot").write_text(f"#!/bin/sh\n{script}\n")
            (path / "bot").chmod(0o755)
        if toml is not None:
            (path / "bot.toml").write_text(toml)
        return path

    return make


@pytest.mark.parametrize(
    ("script", "answer"),
    [
        ("printf 3H > move.txt", card_index("3H")),
        (r"printf '\357\273\277 2c\r\n' > move.txt", card_index("2C")),
        ("echo chatter; echo more >&2; read line; echo 3H > move.txt", card_index("3H")),
        ("echo KC > move.txt", Fault.ILLEGAL),
        ("echo pass > move.txt", Fault.ILLEGAL),
        ("echo 2C 3H > move.txt", Fault.ILLEGAL),
        (r"printf '3\nH' > move.txt", Fault.ILLEGAL),
        ("true", Fault.MISSING),
        ("echo > move.txt", Fault.MISSING),
        ("mkdir move.txt", Fault.MISSING),
        ("echo 3H > move.txt; exit 1", Fault.CRASH),
        ("kill -9 $$", Fault.CRASH),
        ("yes", Fault.FLOOD),
        ("yes >&2", Fault.FLOOD),
        ("yes | head -c 100000 > move.txt", Fault.FLOOD),
    ],
)
def test_an_answer_is_a_card_or_a_fault_of_its_kind(folder, script, answer):
    bot = load(folder(script))
    assert [bot.act(POSITION)[0] for _ in range(2)] == [answer] * 2


def running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.needs("ps", "timeout")
@pytest.mark.parametrize(
    ("ending", "answer"), [("wait", Fault.STALL), ("echo 3H > move.txt", card_index("3H"))]
)
@pytest.mark.parametrize("child", ["sleep 600", "timeout 600 sleep 600"])  # In a group of its own.
def test_children_end_with_the_bot(folder, tmp_path, child, ending, answer):
    bot = load(folder(f"{child} & echo $! > '{tmp_path}/child'; {ending}"), move_timeout=1)
    assert bot.act(POSITION)[0] == answer
    child = (tmp_path / "child").read_text().strip()
    assert any(not running(child) or time.sleep(0.05) for _ in range(100))


def test_a_stale_move_is_never_read(folder):
    path = folder("[ -e seen ] || echo 3H > move.txt; touch seen")
    (path / "move.txt").write_text("2C")
    bot = load(path)
    assert [bot.act(POSITION)[0] for _ in range(2)] == [card_index("3H"), Fault.MISSING]


def test_a_bot_that_deletes_itself_gets_a_fresh_copy(folder):
    bot = load(folder("echo 3H > move.txt; rm bot"))
    assert [bot.act(POSITION)[0] for _ in range(3)] == [28, Fault.CRASH, 28]


def test_the_first_fault_is_explained_once_under_the_bots_label(folder):
    bot = load(f"mine={folder('echo out of cheese >&2; exit 3')}")
    with pytest.warns(UserWarning, match="mine ended with status 3 .out of cheese") as caught:
        bot.act(real_views(3))
    assert len(caught) == 1


def test_every_turn_with_a_playable_card_is_asked_in_the_strict_form(folder, tmp_path):
    bot = load(folder(f"cat input.txt >> '{tmp_path}/log'"))
    games = Games.dealt(1, [0], 4)
    seating = Seating(games, [bot], np.zeros((1, 7), np.int64))
    seating.run()
    game = games.single(0)
    hands, table, expected = [mask_of(hand) for hand in game.deal], 0, []
    for seat, card in game.history:
        if card:
            expected.append(format_input(hands[seat] & ~table, table))
            table |= 1 << card.action
    assert (tmp_path / "log").read_bytes() == b"".join(expected)
    assert seating.faults.tolist() == [[0, len(expected), 0, 0, 0]]


def test_threads_work_in_private_copies_that_are_cleaned_up(folder, tmp_path):
    path = folder(f"pwd >> '{tmp_path}/log'; sleep 0.05; {FIRST_CARD}")
    bot = load(path)
    sevens = [card_index(name) for name in ("7C", "7H", "7S")] * 4
    views = [position_views([1 << card], [mask_of(["7D"])]) for card in sevens]
    with ThreadPoolExecutor(3) as pool:
        assert [cards[0] for cards in pool.map(bot.act, views)] == sevens
    copies = set((tmp_path / "log").read_text().splitlines())
    assert 1 < len(copies) <= 3
    assert list(path.iterdir()) == [path / "bot"]
    del bot
    gc.collect()
    assert not any(Path(each).exists() for each in copies)


def test_a_bot_is_built_once_and_outside_its_folder(folder, tmp_path):
    toml = (
        f"""build = "echo built >> '{tmp_path}/log' && cp source.sh made.sh"\nrun = "sh made.sh" """
    )
    path = folder(toml=toml)
    (path / "source.sh").write_text(FIRST_CARD)
    bot = load(path)
    assert [bot.act(POSITION)[0] for _ in range(2)] == [card_index("2C")] * 2
    assert (tmp_path / "log").read_text() == "built\n"
    assert sorted(file.name for file in path.iterdir()) == ["bot.toml", "source.sh"]


def test_the_stored_sample_still_opens(folder):
    path = folder(toml=(SAMPLES / "bot-v1.toml").read_text())
    (path / "bin").mkdir()
    (path / "bot.sh").write_text(f"cd bin; {FIRST_CARD}")
    assert load(path).act(POSITION)[0] == card_index("2C")


def test_python_means_the_interpreter_that_runs_sevens(folder, monkeypatch):
    path = folder(toml='run = "python bot.py"')
    (path / "bot.py").write_text("import sevens; open('move.txt', 'w').write('3H')")
    monkeypatch.setenv("PATH", "")
    assert load(path).act(POSITION)[0] == card_index("3H")


def test_the_fingerprint_follows_the_content_and_not_the_path(folder):
    first, twin, other = folder("true", name="a"), folder("true", name="b"), folder(":", name="c")
    (twin / "move.txt").write_text("2C")
    assert load(first).fingerprint() == load(twin).fingerprint() != load(other).fingerprint()


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("", "how to start"),
        ("run = ./bot", "not valid TOML"),
        ("run = 3", "must be a command"),
        ('run = "\'./bot"', "closing quotation"),
        ('runs = "./bot"', "Did you mean 'run'"),
        ('version = 2\nrun = "./bot"', "Upgrade"),
        ('run = "./other"', "other is missing"),
        ('run = "python other.py"', "other.py, which is not inside"),
        ('run = "no-such-tool bot"', "needs no-such-tool"),
        ('build = "g++ bot.cpp"\nrun = "./bot"', "needs g...* apt install g"),
        ('build = "./bot"\nrun = "./bot"', "does not build .bot.c:1: error: no"),
        ('run = "./bot"\nfiles = ".."', "inside the bot's own"),
        ('run = "./bot"\nfiles = "bin"', "no folder bin"),
    ],
)
def test_a_bad_bot_toml_is_reported_at_load(folder, monkeypatch, toml, message):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match=message):
        load(folder("echo 'bot.c:1: error: no'; echo stopped; exit 1", toml))


@pytest.mark.parametrize(
    ("content", "mode", "message"),
    [
        (b"#!/bin/sh\n", 0o644, "not executable. Run: chmod"),
        (b"echo 7D\n", 0o755, "Begin it with"),
        (b"#!/bin/sh\r\n", 0o755, "Windows line ends"),
        (b"#!/usr/bin/env no-such-tool\n", 0o755, "needs no-such-tool"),
        (b"MZ\x90\0", 0o755, "Windows program"),
    ],
)
def test_a_program_that_cannot_start_is_reported_at_load(tmp_path, content, mode, message):
    (tmp_path / "bot").write_bytes(content)
    (tmp_path / "bot").chmod(mode)
    with pytest.raises(UserError, match=message):
        load(tmp_path)


def test_the_move_timeout_must_be_positive(folder):
    with pytest.raises(UserError, match="above 0"):
        load(folder("true"), move_timeout=0)


def test_a_shell_line_whose_program_is_missing_is_reported_at_load(folder):
    with pytest.raises(UserError, match=r"cannot start .*no-such-tool"):
        load(folder(toml='run = "no-such-tool > log"'))


def test_the_host_lays_an_opening_seven_that_input_txt_cannot_ask_for(folder):
    games = Games.dealt(1, [0], 4, Rules("7H"))
    assert load(folder("exit 1")).act(games.views(games.all_rows()))[0] == card_index("7H")


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--passes", 2], "cannot pass"), (["--ranks", 10], "the deck holds")]
)
def test_a_program_is_refused_under_rules_that_its_files_cannot_hold(sevens, folder, flags, cause):
    assert sevens("match", folder(FIRST_CARD), "smarty", "smarty", *flags).refused(cause)


def test_a_program_that_keeps_notes_never_sees_two_hands_of_a_deal(sevens, folder, tmp_path):
    noting = f"head -n 1 input.txt >> notes; cp notes '{tmp_path}'/$(basename \"$PWD\").notes"
    bot = folder(f"{noting}; {FIRST_CARD}")
    assert sevens("match", bot, "smarty", "smarty", "smarty", "--games", 4).status == 0
    assert [len(set(notes.read_text().split())) for notes in tmp_path.glob("*.notes")] == [13] * 4


def test_a_copy_of_a_bot_plays_on(folder):
    bot = load(folder(FIRST_CARD))
    for other in (copy.deepcopy(bot), pickle.loads(pickle.dumps(bot))):
        assert other.act(POSITION)[0] == card_index("2C")


@pytest.mark.needs("ps")
def test_ending_a_match_ends_its_stalled_bots_at_once(folder, tmp_path):
    bot = folder(
        f"echo $$ > '{tmp_path}/pid.new'; mv '{tmp_path}/pid.new' '{tmp_path}/pid'; sleep 600"
    )
    command = [sys.executable, "-m", "sevens", "match", bot, "smarty", "smarty"]
    with subprocess.Popen([*command, "--games=3", "--move-timeout=600"]) as match:
        while not (tmp_path / "pid").exists() and match.poll() is None:
            time.sleep(0.05)
        match.terminate()
        assert match.wait(120) == 130
    assert not running((tmp_path / "pid").read_text().strip())


@pytest.mark.needs("ps")
@pytest.mark.parametrize(
    ("key", "signals"),
    [("run", ["SIGKILL"]), ("build", ["SIGKILL"]), ("run", ["SIGINT", "SIGINT"])],
)
def test_however_a_match_is_stopped_no_program_or_copy_is_left(folder, tmp_path, key, signals):
    pids, copies = tmp_path / "pids", tmp_path / "copies"
    script = f"sleep 600 & sleep 0.1; echo $$ $! > new; mv new '{pids}'; wait"
    bot = folder(script, "\n".join(f'{each} = "./bot"' for each in {key, "run"}))
    copies.mkdir()
    command = [sys.executable, "-m", "sevens", "match", bot, "smarty", "smarty", "--games=3"]
    environment = os.environ | {"TMPDIR": str(copies)}
    with subprocess.Popen([*command, "--move-timeout=600"], env=environment) as match:
        while not pids.exists() and match.poll() is None:
            time.sleep(0.05)
        for name in signals:
            match.send_signal(signal.Signals[name])
            time.sleep(0.003)

    def left():
        return [*filter(running, pids.read_text().split()), *copies.iterdir()]

    try:
        assert any(not left() or time.sleep(0.05) for _ in range(200)), left()
    finally:
        for pid in filter(running, pids.read_text().split()):
            os.kill(int(pid), signal.SIGKILL)


def test_a_league_inside_a_bots_folder_continues(folder):
    bot = folder("true")
    played = [
        league([bot, "smarty"], 1, players=3, out=bot / "runs/one").new_games for _ in range(2)
    ]
    assert played == [12, 0]
