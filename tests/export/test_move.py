from pathlib import Path

import pytest
from protocol_cases import CASES
from specimens import untrained_policy

from sevens.agents import load
from sevens.agents.hosting.protocol import parse_input
from sevens.agents.policy_file import write_policy
from sevens.export.contest.cases import POSITIONS
from sevens.rules import Options
from sevens.rules.cards import CARDS

MOVE = Path("move.txt")


@pytest.fixture
def move(sevens):
    """Run `sevens move` on a text, with an old move.txt in the way."""

    def ask(agent, text=POSITIONS[0].text, *flags):
        Path("input.txt").write_bytes(text)
        MOVE.write_text("old")
        return sevens("move", agent, ".", *flags)

    return ask


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_move_handles_every_case_of_the_protocol(move, policies, case):
    ran = move("champion", case.text)
    if case.playable:
        [card] = policies("champion").act(parse_input(case.clean or case.text))
        assert (ran.status, MOVE.read_text()) == (0, CARDS[card])
        assert case.message in ran.err and ran.err.count("\n") == bool(case.message)
    else:
        assert ran.refused("input.txt", case.message) and not MOVE.exists()


def test_move_takes_heuristics_and_python_bots(move):
    Path("mine.py").write_text("def last(view):\n    return view.playable[-1]\n")
    assert [move(agent).out for agent in ("outermost", "mine.py:last")] == ["2C\n", "3H\n"]


def test_lots_are_drawn_from_the_seed_and_the_position(move):
    by_seed = {move("random", POSITIONS[0].text, "--seed", seed).out for seed in range(8)}
    texts = [f"2C 3H {rank}S\nC3T\nD7\nH49\nS".encode() for rank in "A2345689"]
    assert by_seed == {move("random", text).out for text in texts} == {"2C\n", "3H\n"}


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("champion-history", "history"),
        ("champion-shichinarabe", "such as champion"),
        ("any.safetensors", "opening"),
        ("smartie", "smarty"),
    ],
)
def test_an_agent_that_cannot_answer_leaves_no_move(move, agent, cause):
    write_policy(untrained_policy(options=Options(opening="any")), Path("any.safetensors"))
    assert move(agent).refused(cause) and not MOVE.exists()


def test_a_faulty_agent_leaves_no_move(move):
    Path("mine.py").write_text("def wrong(view):\n    return 'KC'\n")
    ran = move("mine.py:wrong")
    assert ran.status == 2 and "2C 3H" in ran.err and not MOVE.exists()


def test_a_missing_folder_or_file_is_named(sevens):
    assert sevens("move", "smarty", "nowhere").refused("nowhere is not a folder")
    assert sevens("move", "smarty", ".").refused("input.txt")


def test_a_bot_toml_can_play_any_agent_through_move(tmp_path):
    (tmp_path / "bot.toml").write_text('run = "sevens move smarty ."')
    views = parse_input(POSITIONS[0].text)
    assert load(tmp_path, move_timeout=120).act(views) == load("smarty").act(views)
