import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from specimens import SAMPLES

from sevens import exact, nets
from sevens.agents import Policy, load
from sevens.exact import nash_conv, solve
from sevens.league import match
from sevens.rules import Game, UserError
from sevens.viewer import explain
from sevens.viewer.hints import opinion

TINY = {"suits": 1, "ranks": 6, "opening": "all", "passes": 1}
FLAGS = [word for name, value in TINY.items() for word in (f"--{name}", value)]


@pytest.mark.parametrize(
    "options",
    [
        TINY,
        {"suits": 2, "ranks": 4, "reward": "pips"},
        pytest.param({"suits": 2, "ranks": 6}, marks=pytest.mark.slow),
        pytest.param(TINY | {"suits": 2, "ranks": 5}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_it_reaches_its_target_and_reports_what_an_evaluation_finds(options):
    solved = solve(3, **options)
    assert solved.nash_conv <= 1e-4
    assert nash_conv(solved, **options).nash_conv == pytest.approx(solved.nash_conv, abs=1e-7)


def test_it_says_when_it_falls_short(sevens):
    ran = sevens("solve", "--suits", 2, "--ranks", 4, "--passes", 1, "--iterations", 3)
    assert "short of the target" in ran.out
    assert load("runs/solution.safetensors").nash_conv > 1e-3


def test_a_solution_is_saved_seated_and_explained(sevens):
    shown = json.loads(sevens("solve", *FLAGS, "--out", "solved", "--json").out)
    found = nash_conv("solved", **TINY)
    assert found.nash_conv == pytest.approx(shown["nash_conv"], abs=1e-7)
    seated = match(["solved", "random", "random"], games=3000, **TINY)
    assert seated.players[0].low > 1 / 3
    assert load("solved").sample and not load("solved,greedy").sample
    game = Game([["7D", "6D"], ["8D", "5D"], ["9D", "TD"]], **TINY)
    assert explain("solved", game).choice == "6D"
    assert "draws by these probabilities" in explain("solved", game).summary().notes[0]
    game.play("6D")
    assert opinion(explain("solved", game, move=1))["might"]


def test_no_solution_takes_the_place_of_other_work(sevens, tmp_path, monkeypatch):
    load("swift").save("policy.safetensors")
    (tmp_path / "notes").write_text("mine")
    sevens("solve", *FLAGS, "--out", "solved")
    for out in ("policy.safetensors", "notes", "notes/below", "solved", "solved.toml"):
        assert sevens("solve", "--suits", 2, "--ranks", 6, "--target", 0, "--out", out).refused(out)
    with pytest.warns(UserWarning, match="solved-kept"):
        solve(3, suits=2, ranks=4).save("solved")

    def with_another_meanwhile(*arguments, **options):
        monkeypatch.setattr(exact, "solve", solve)
        sevens("solve", *FLAGS)
        return solve(*arguments, **options)

    monkeypatch.setattr(exact, "solve", with_another_meanwhile)
    sevens("solve", "--suits", 2, "--ranks", 4)
    assert len(list(tmp_path.glob("runs/solution*"))) == 2


def test_a_solution_is_distilled(sevens):
    sevens("solve", *FLAGS, "--out", "solved")
    flags = [*FLAGS, "--players", 3, "--view", "history", "--steps", 30_000, "--games", 256]
    assert sevens("distil", "solved", *flags, "--out", "pupil").status == 0
    assert nash_conv("pupil", **TINY).nash_conv < nash_conv("random", **TINY).nash_conv / 3


def test_a_solution_plays_its_own_game_only():
    solved = solve(3, suits=2, ranks=4, iterations=1)
    with pytest.raises(UserError, match="was made for the rules"):
        match([solved, "random", "random"], games=3)
    with pytest.raises(UserError, match="made for 3 players"):
        match([solved] + ["random"] * 3, games=400, suits=2, ranks=4)


def test_a_solution_of_version_1_opens_whole():
    stored = load(SAMPLES / "solution-v1.safetensors")
    assert np.isclose(nash_conv(stored, **TINY).nash_conv, stored.nash_conv, atol=1e-7)
    assert stored.nash_conv < 1e-4


@pytest.mark.slow
def test_ctrl_c_saves_what_was_reached(tmp_path):
    command = [sys.executable, "-m", "sevens", "solve", "--suits=2", "--ranks=6", "--target=0"]
    with subprocess.Popen([*command, "--out=s"], cwd=tmp_path, stderr=subprocess.PIPE) as running:
        assert b"NashConv" in running.stderr.readline()
        running.send_signal(signal.SIGINT)
        running.communicate(timeout=60)
    assert 0 < load(tmp_path / "s").iterations < 2000


def test_a_person_is_dealt_no_hand_at_a_table_that_a_solution_cannot_play(sevens):
    solve(suits=2, ranks=4, iterations=1).save("s.safetensors")
    ran = sevens("play", "s.safetensors", "--suits=2", "--ranks=4")
    assert ran.refused("made for 3 players, not 4") and not ran.out


def test_a_policy_is_measured_at_the_table_that_it_was_trained_at(sevens):
    Policy.from_module(nets.make("mlp", suits=2, ranks=4, players=4)).save("p.safetensors")
    solve(suits=2, ranks=4, players=4, iterations=1).save("s.safetensors")
    for agent, players in {"p.safetensors": 4, "s.safetensors": 4, "blocker": 3}.items():
        ran = sevens("exploit", agent, "--exact", "--suits=2", "--ranks=4")
        assert f"at a table of {players}." in ran.out
    Policy.from_module(nets.make("mlp", suits=2, ranks=5, players=4)).save("q.safetensors")
    ran = sevens("exploit", "q.safetensors", "--exact", "--suits=2", "--ranks=5", "--opening=all")
    assert "at a table of 3." in ran.out  # These rules cannot seat four.
