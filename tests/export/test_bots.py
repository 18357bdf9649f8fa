"""The exported bots, built with real toolchains."""

import json
import os
import random
import re
import runpy
import subprocess
import warnings

import numpy as np
import pytest
import torch
from protocol_cases import BROKEN_FILES, CASES
from specimens import quick_only, real_views, untrained_policy

from sevens.agents.hosting.protocol import format_input, parse_input
from sevens.export import export
from sevens.export.contest.cases import POSITIONS
from sevens.export.source.steps import describe
from sevens.nets.features.arms import arm_states
from sevens.rules import Rules, UserError
from sevens.rules.cards import CARDS, indices_in

AWKWARD_CREDITS = {
    "author": "José \"王\" 🂧 */ ''' \\u000a \\user\n#error no\r\u2028\x85\u202e\x00 {{ x }} ??/",
    "website": "coding: utf-16 C:\\users\\",
}


def own_card(policy, text):
    return CARDS[policy.act(parse_input(text))[0]]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        pytest.param("champion", 10_000, marks=pytest.mark.slow),
        ("champion", 500),
        pytest.param("tanh", 2000, marks=pytest.mark.slow),
        pytest.param("sided", 1000, marks=pytest.mark.slow),
        pytest.param("large", 50, marks=pytest.mark.slow),
        ("traced", 500),
        ("lookup", 500),
    ],
)
def test_a_bot_lays_the_policys_own_card(built, lang, name, count):
    bot, views = built(lang, name), real_views(count)
    assert len(views) == count
    answers = bot.answers([format_input(row["hand"], row["table"]) for row in views.rows])
    assert answers == [(0, CARDS[card], "") for card in bot.policy.act(views)]


def test_an_arms_state_is_the_policys_where_cards_lie_beyond_a_seven_that_is_not_down(built):
    state = runpy.run_path(str(built("python", "lookup").folder / "bot.py"))["state"]
    rows = real_views(1000, rules=Rules(passes=1)).rows
    positions = [(set(indices_in(row["hand"])), set(indices_in(row["table"]))) for row in rows]
    found = [[state(position, arm) for arm in range(8)] for position in positions]
    assert found == arm_states(sided=False).read(rows).tolist()


@pytest.mark.needs("g++", "sh")
def test_the_widest_cpp_entry_plays_on_a_quarter_of_windowss_stack(tmp_path):
    policy, text = untrained_policy("mlp", (2, 8192, 2, 2, 2)), POSITIONS[0].text
    export(policy, "cpp", tmp_path)
    (tmp_path / "input.txt").write_bytes(text)
    subprocess.run("g++ -o bot bot.cpp; ulimit -s 256; ./bot", shell=True, cwd=tmp_path, check=True)
    assert (tmp_path / "move.txt").read_text() == own_card(policy, text)


def test_near_ties_go_to_the_lowest_card(built, policies, lang):
    layer = policies("linear").module.module[0]
    with torch.no_grad():
        layer.weight.zero_()
        layer.bias.zero_()
        for card, score in {"6C": 1, "8C": 1.00006, "6D": 1.00012, "8D": 1.0003}.items():
            layer.bias[CARDS.index(card)] = score
    hands = {"6C 8C": "6C", "6C 8C 6D": "8C", "6C 6D": "6D", "6C 8C 6D 8D": "8D", "7S 7H": "7H"}
    answers = built(lang, "linear").answers([f"{hand}\nC7\nD7\nH\nS".encode() for hand in hands])
    assert [move for _, move, _ in answers] == list(hands.values())


def test_a_bot_handles_every_case_of_the_protocol(built, lang):
    bot = built(lang, "champion")
    # A good file comes before each case, so that there is always an old move.txt.
    answers = bot.answers([text for case in CASES for text in (POSITIONS[0].text, case.text)])
    for case, (status, move, said) in zip(CASES, answers[1::2], strict=True):
        expected = (
            (0, own_card(bot.policy, case.clean or case.text)) if case.playable else (2, None)
        )
        assert (status, move) == expected, case.name
        assert case.message in said and said.count("\n") == bool(case.message), case.name


def mutated(text, rng):
    pieces = [bytes([byte]) for byte in b"A2379TJKCDHScdt10 ,\t\r\n\0\x1a\x85\xa0\xc2\xd8\xfe\xff%"]
    pieces += [b"", b"", b"10", b"\r\n", b"\xc2\xa0", b"\xef\xbb\xbf", b"\xff\xfe", b"\nD7\n"]
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randint(0, len(text))
        piece = rng.choice([*pieces, rng.randbytes(2), text[at : at + 4] * 9])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 2, 3, 999]) :]
    return text


def test_a_bot_reads_damaged_files_as_the_host_does(built, lang, recwarn):
    warnings.simplefilter("always")
    rng = random.Random(1)
    small = [case.text for case in CASES if len(case.text) < 999]
    texts = [mutated(rng.choice(small), rng) for _ in range(4000)]
    texts += [(piece * 70_000)[:size] for piece in (b"2C", b"1", b"\n") for size in (65535, 65536)]
    bot, accepted = built(lang, "sided"), 0
    for text, (status, move, said) in zip(texts, bot.answers(texts), strict=True):
        try:
            recwarn.clear()
            views = parse_input(text)
        except UserError as error:
            assert (status, move, said.count("\n")) == (2, None, 1), text
            assert said.startswith(f"input.txt: {error}".partition("?")[0]), text
        else:
            accepted += 1
            assert (status, move) == (0, CARDS[bot.policy.act(views)[0]]), text
            assert said.splitlines() == [f"warning: {each.message}" for each in recwarn], text
    assert accepted > 200


def test_a_bot_uses_the_files_beside_it_from_anywhere_and_in_any_locale(built, lang, tmp_path):
    bot = built(lang, "champion")
    text, move = bot.folder / "input.txt", bot.folder / "move.txt"
    (tmp_path / "input.txt").write_bytes(POSITIONS[1].text)

    def run(locale):
        environment = os.environ | {"LC_ALL": locale, "LANG": locale}
        ran = subprocess.run(bot.command(), cwd=tmp_path, env=environment, capture_output=True)
        return ran.returncode, ran.stdout, ran.stderr.count(b"\n")

    text.write_bytes(POSITIONS[0].text.lower())
    for locale in ("C", "tr_TR.UTF-8", "de_DE.ISO-8859-1"):
        assert run(locale) == (0, b"", 0)
        assert move.read_text() == own_card(bot.policy, POSITIONS[0].text)
    text.write_bytes(BROKEN_FILES[0].text)
    assert run("C") == (2, b"", 1) and not move.exists()
    text.unlink()
    move.write_text("2C")
    assert run("C") == (2, b"", 1) and not move.exists()
    assert not (tmp_path / "move.txt").exists()


def test_no_author_or_website_can_break_the_source(built, lang):
    bot = built(lang, "relu", **AWKWARD_CREDITS)
    text = POSITIONS[0].text
    assert bot.answers([text]) == [(0, own_card(bot.policy, text), "")]


@pytest.mark.parametrize("lang", ["cpp", "csharp", "java", "python"])
def test_the_source_holds_the_weights_exactly(lang, tmp_path):
    policy = untrained_policy("mlp", (8,))
    with torch.no_grad():
        policy.module.module[0].bias[:5] = torch.tensor([1e-45, -0.0, 3.4e38, 123456792, 1])
    source = export(policy, lang, tmp_path)[0].read_text()
    if lang in ("cpp", "csharp"):
        found = np.array(re.findall(r"(-?\d+\.[\de+-]*)f,", source), np.float64).astype(">f4")
    else:
        digits = "".join(re.findall(r'([0-9a-f]{8,})(?:",?)?\n', source))
        found = np.frombuffer(bytes.fromhex(digits), ">f4")
    assert found.tobytes() == describe(policy).weights.astype(">f4").tobytes()


@pytest.mark.needs("x86_64-w64-mingw32-g++")
@pytest.mark.parametrize("name", quick_only(["champion", "tanh"]))
def test_the_cpp_entry_builds_with_mingw_without_warnings(policies, name, tmp_path):
    export(policies(name), "cpp", tmp_path)
    command = "x86_64-w64-mingw32-g++ -std=c++98 -Wall -Wextra -O2 -o bot.exe bot.cpp"
    ran = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")


@pytest.mark.needs("xbuild", "mono")
def test_the_csharp_solution_builds_with_xbuild_and_plays(policies, tmp_path):
    export(policies("champion"), "csharp", tmp_path)
    command = ["xbuild", "/p:Configuration=Release", "Bot.sln"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0 and " 0 Warning(s)" in ran.stdout, ran.stdout
    release = tmp_path / "bin" / "Release"
    (release / "input.txt").write_bytes(POSITIONS[1].text)
    subprocess.run(["mono", release / "Bot.exe"], check=True)
    assert (release / "move.txt").read_text() == "7D"


@pytest.mark.needs("g++", "javac", "java", "mcs", "mono")
@pytest.mark.slow
def test_a_contest_of_the_four_exported_champions_has_no_fault(sevens, policies):
    languages = ["cpp", "java", "csharp", "python"]
    for lang in languages:
        export(policies("champion"), lang, lang)
    ran = sevens("contest", *languages, "smarty", "blocker", "--repeats", 1, "--json")
    assert ran.status == 0 and "warning" not in ran.err
    assert [entrant["faults"] for entrant in json.loads(ran.out)["standings"]] == [0] * 6
