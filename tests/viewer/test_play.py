import io
import os
import re
import subprocess
import sys
from itertools import cycle

import pexpect
import pytest

from sevens.league import match
from sevens.rules import read_records

PROMPT = r"your move [^\n]* > "
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
MY_BOT = """
def highest(view):
    return max(view.playable, key=lambda card: card.rank)
"""


@pytest.fixture
def terminal(tmp_path):
    """Start `sevens play` on a pseudo-terminal of 80 columns."""
    children = []

    def start(*arguments, **variables):
        kept = {k: v for k, v in os.environ.items() if "COLOR" not in k and k != "COLUMNS"}
        child = pexpect.spawn(
            sys.executable,
            ["-m", "sevens", "play", "--seed", "5", *arguments],
            cwd=tmp_path,
            env=kept | {"TERM": "xterm-256color"} | variables,
            dimensions=(24, 80),
            encoding="utf-8",
            timeout=180,
        )
        child.logfile_read = io.StringIO()
        children.append(child)
        return child

    yield start
    for child in children:
        child.close(force=True)


@pytest.fixture
def typed(sevens, monkeypatch):
    """Run `sevens play` in this process, with these lines as its input."""

    def run(lines, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return sevens("play", "--seed", 5, *arguments)

    return run


def screen_at_exit(child):
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == 0
    assert "Traceback" not in child.logfile_read.getvalue()
    return child.logfile_read.getvalue()


def test_two_games_against_a_users_bot_in_80_columns_without_colour(terminal, tmp_path):
    (tmp_path / "my_bot.py").write_text(MY_BOT)
    child = terminal("my_bot.py:highest", "smarty", "--record", "mine.jsonl", TERM="dumb")
    laid = []
    for again in ("maybe", "y", "n"):
        while child.expect([PROMPT, r"Another game\? \[Y/n\] "]) == 0:
            marked = re.findall(r"\[(\w\w)\]", child.before)
            assert marked == re.findall(r"\d=(\w\w)", child.after)
            laid.append(marked[-1])
            child.sendline(marked[-1].lower().replace("t", "10"))
        child.sendline(again)
    screen = screen_at_exit(child)
    assert "Type y or n" in screen
    assert "\x1b" not in screen
    assert max(map(len, screen.splitlines())) <= 80

    records = list(read_records(tmp_path / "mine.jsonl"))
    assert [record.agents.index("you") for record in records] == [0, 1]
    turns = [(r.agents[seat], card) for r in records for seat, card in r.game.history]
    assert [card for name, card in turns if name == "you" and card] == laid
    told = re.findall(r"^(\S+) (?:lays? (\w\w)|pass|passes)\.", screen, re.MULTILINE)
    assert [(name.lower(), card or None) for name, card in told] == turns
    assert None in [card for _, card in turns]
    winners = [record.agents[record.game.winner] for record in records]
    score = "   ".join(f"{name}: {winners.count(name)}" for name in records[0].agents)
    assert f"Score   {score}" in screen


def test_the_default_game_has_colour_hints_and_leaves_on_ctrl_c(terminal):
    child = terminal()
    child.expect(PROMPT)
    assert " #3" in child.before
    assert "38;5;160" in child.before  # The red of hearts and diamonds.
    for wrong, reply in [("zz", "Type a playable card"), ("9", "Type a"), ("h", "would lay")]:
        child.sendline(wrong)
        child.expect(PROMPT)
        assert reply in child.before
    assert max(map(len, COLOUR.sub("", child.logfile_read.getvalue()).splitlines())) <= 80
    child.sendintr()
    assert "you: 0" in screen_at_exit(child)


def test_no_color_is_obeyed_and_ctrl_d_leaves(terminal):
    child = terminal("smarty", NO_COLOR="1")
    child.expect(PROMPT)
    child.sendeof()
    screen = screen_at_exit(child)
    assert "Goodbye" in screen
    assert set(re.findall(r"\x1b\[([0-9;]*)m", screen)) <= {"0", "1", "2"}  # Plain, bold and dim.


def test_a_card_that_cannot_be_laid_is_asked_again_with_the_reason(typed):
    hand = re.search("^hand (.*)", typed([], "smarty").out, re.MULTILINE)[1].split()
    stuck = next(card for card in hand if "[" not in card)
    absent = next(rank + "S" for rank in "A23456789TJQK" if rank + "S" not in " ".join(hand))
    ran = typed([stuck, absent, "q"], "smarty")
    assert f"{stuck} does not fit yet: the" in ran.out
    assert f"{absent} is not in your hand" in ran.out
    assert (ran.status, "You lay" in ran.out) == (0, False)


@pytest.mark.parametrize(("players", "opening"), [(3, "any"), (7, "7S")])
def test_one_agent_fills_any_table_and_its_name_stays_text(typed, tmp_path, players, opening):
    flags = ["--players", players, "--opening", opening, "--games", 1, "--record", "g.jsonl"]
    ran = typed(["1"] * 18, "[bold]x=search", *flags)
    (record,) = read_records(tmp_path / "g.jsonl")
    assert (record.game.players, record.game.rules.opening) == (players, opening)
    assert "[bold]x #2 lays" in ran.out
    assert "Another game" not in ran.out


def test_a_failing_bot_is_reported_and_the_game_goes_on(typed, tmp_path):
    (tmp_path / "bad.py").write_text("def bot(view):\n    return 1 / 0\n")
    ran = typed(["h"] + ["1"] * 18, "bad.py:bot", "smarty", "--games", 1, "--hints", "bad.py:bot")
    assert (ran.status, "ZeroDivisionError" in ran.err) == (0, True)
    assert "No hint" in ran.out
    assert "bad.py:bot failed on" in ran.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["smrty"], "Did you mean 'smarty'"),
        (["smarty", "--hints", "blokker"], "Did you mean 'blocker'"),
        (["smarty"] * 7, "3 to 7"),
        (["smarty", "--players", 2], "3 to 7"),
        (["smarty"] * 3 + ["--players", 3], "--players 4 or more"),
        (["smarty", "--games", 0], "--games"),
        (["smarty", "--opening", "8D"], "opening"),
        (["smarty", "--passes", 10], "from 1 to 9"),
        (["smarty", "--record", "taken"], "exists"),
        (["smarty", "--record", "taken/games.jsonl"], "Cannot write"),
    ],
)
def test_a_mistake_is_refused_before_the_first_deal(typed, tmp_path, arguments, words):
    (tmp_path / "taken").write_text("mine")
    ran = typed([], *arguments)
    assert (ran.refused(words), ran.out) == (True, "")


def test_passing_by_choice_until_out_is_told_and_scored_by_places(typed, tmp_path):
    flags = ["--rules", "shichinarabe", "--passes", 1, "--games", 1, "--record", "g.jsonl"]
    ran = typed(["h", *["p", "1"] * 14], "miser", "smarty", "dummy", *flags, "--hints", "miser")
    ((game, names),) = [(each.game, each.agents) for each in read_records(tmp_path / "g.jsonl")]
    first = next(n for n, (seat, _) in enumerate(game.history) if seat == 0)
    assert game.after(first).playable and game.history[first] == (0, None)
    for words in (
        "p=pass",
        "1 pass left",
        "You may not pass now",
        "knocked out and came",
        "Hint: miser",
    ):
        assert words in ran.out
    points = (f"{name}: {4 - place}" for name, place in zip(names, game.places, strict=True))
    assert f"Score   {'   '.join(points)}" in ran.out
    assert f"Places   1st {names[game.winner]}" in ran.out
    assert max(map(len, re.sub("your move .* > ", "", ran.out).splitlines())) <= 80


@pytest.mark.parametrize(
    "rules", ["--opening all", "--passes 2", "--finish places", "--suits 1 --ranks 6"]
)
def test_the_default_agents_play_under_any_rules(typed, rules):
    ran = typed(["h"] + ["1"] * 13, *rules.split(), "--games", 1)
    assert (ran.status, "Hint: " in ran.out, "Goodbye" in ran.out, ran.err) == (0, True, False, "")


def test_the_rules_tell_a_small_deck_and_the_table_shows_only_that(typed):
    out = typed(["1"] * 4, "--suits", 2, "--ranks", 6, "--players", 3, "--games", 1).out
    assert "The deck is the 5 to the 10 of diamonds and hearts." in out
    rows = re.findall(r"^(clubs|diamonds|hearts|spades) +((?:\S+ *)+)$", out, re.MULTILINE)
    assert {(suit, len(row.split())) for suit, row in rows} == {("diamonds", 6), ("hearts", 6)}


def test_under_places_the_default_opponent_is_no_weaker_than_blocker(typed, tmp_path):
    typed(["1"] * 13, "--finish", "places", "--games", 1, "--record", "g.jsonl")
    name = next(read_records(tmp_path / "g.jsonl")).agents[1].partition(" #")[0]
    assert match([name, *["blocker"] * 3], 8000, finish="places").players[0].high >= 0.25


def test_a_record_file_that_appears_meanwhile_is_kept(sevens, monkeypatch, tmp_path):
    def answer(*_):
        if not (tmp_path / "g.jsonl").exists():
            (tmp_path / "g.jsonl").write_text("another sitting's")
        return next(answers)

    answers = cycle("1y")
    monkeypatch.setattr("builtins.input", answer)
    ran = sevens("play", "smarty", "--seed", 5, "--games", 2, "--record", "g.jsonl")
    assert (tmp_path / "g-kept.jsonl").read_text() == "another sitting's"
    assert len(list(read_records(tmp_path / "g.jsonl"))) == 2
    assert "kept as g-kept.jsonl" in ran.err


@pytest.mark.slow
def test_the_champion_plays_advises_and_is_replayed_without_torch(recorded, tmp_path):
    commands = [["play"], ["explain", "champion", str(recorded)], ["replay", str(recorded)]]
    code = f"import sys; from sevens.cli.app import run; print([*map(run, {commands})], "
    command = [sys.executable, "-c", code + "'torch' in sys.modules)"]
    ran = subprocess.run(command, input="h\n", cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.endswith("[0, 0, 0] False\n")


def test_a_named_agent_that_cannot_play_the_rules_is_refused(typed, sevens, with_passes):
    for arguments in (["champion"], ["miser", "--hints", "champion"]):
        assert typed([], *arguments, "--rules", "shichinarabe").refused("champion")
    assert sevens("explain", "champion", with_passes).refused("champion")
    assert sevens("replay", with_passes, "--agent", "champion").refused("champion")


def test_places_and_scores_that_do_not_fit_one_line_get_a_line_a_seat(typed):
    opponent = "an-opponent-with-a-long-name=miser"
    flags = ("--rules", "shichinarabe", "--games", 1, "--hints", "miser")
    ran = typed(["p", "1"] * 30, opponent, *flags)
    assert re.search(
        r"^Places\n(  \d\w\w [\w# -]+\n){4}Score\n(  [\w# -]+: \d\n){4}", ran.out, re.M
    )
