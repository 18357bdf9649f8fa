import json
from pathlib import Path

import pytest

from sevens.export import check_bot, export

# It reads only the strict form, and only in its working directory.
SIMPLE_BOT = """\
lines = open("input.txt", newline="").read().split("\\r\\n")
ranks, open_cards = "A23456789TJQK", []
for line in lines[1:5]:
    run = [ranks.index(rank) for rank in line[1:]]
    ends = [run[0] - 1, run[-1] + 1] if run else [6]
    open_cards += [ranks[end] + line[0] for end in ends if 0 <= end < 13]
if lines[2] == "D":
    open_cards = ["7D"]
open("move.txt", "w").write([card for card in open_cards if card in lines[0].split()][0])
"""


def bot_running(command):
    Path("mine").mkdir()
    Path("mine/bot.py").write_text(SIMPLE_BOT)
    Path("mine/bot.toml").write_text(f"run = '{command}'")
    return "mine"


@pytest.mark.needs("g++")
def test_an_entry_is_built_and_agrees_with_its_policy_alone(sevens, policies):
    written = export(policies("sided"), "cpp", "entry")
    report = check_bot("entry", against=policies("sided"))
    assert (report.passed, report.faults, report.agreement) == (True, {}, 1)
    assert len(report.trials) == 5 and all(t.tried and not t.problems for t in report.trials)
    assert 0 < report.move_seconds <= report.slowest_seconds
    assert sorted(Path("entry").glob("[!.]*")) == sorted(written)

    ran = sevens("check-bot", "entry", "--against", "smarty", "--games", 1)
    assert ran.status == 1 and "FAIL  agreement with smarty" in ran.out and "Faults: 0" in ran.out


def test_a_bot_that_copes_with_just_our_host_passes_with_notes(sevens):
    ran = sevens("check-bot", bot_running("python -S bot.py"), "--games", 1)
    assert ran.status == 0 and "The bot passed, but see the notes." in ran.out
    assert "note  loosely written files" in ran.out and "note  another working" in ran.out


@pytest.mark.needs("sh")
def test_faults_are_counted_by_kind_and_shown_with_their_positions(sevens):
    ran = sevens("check-bot", bot_running("head -c 2 input.txt > move.txt"), "--json")
    report = json.loads(ran.out)
    assert ran.status == 1 and not report["passed"]
    assert report["faults"] == {"illegal": sum(len(t["problems"]) for t in report["trials"])}
    assert "the opening: answered AC, which is not playable" in report["trials"][0]["problems"]


@pytest.mark.needs("sleep")
def test_a_check_gives_up_on_a_bot_that_stalls(sevens):
    ran = sevens("check-bot", bot_running("sleep 60"), "--move-timeout", 0.05)
    assert ran.status == 1 and "Faults: 3 stall" in ran.out and "left out" in ran.out


@pytest.mark.parametrize(
    ("lang", "package"), [("cpp", "g++"), ("java", "default-jdk"), ("csharp", "mono-mcs")]
)
def test_a_missing_compiler_is_named_with_how_to_get_it(
    sevens, policies, monkeypatch, lang, package
):
    export(policies("sided"), lang, "entry")
    monkeypatch.setenv("PATH", "")
    assert sevens("check-bot", "entry").refused(f"apt install {package}")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "not a folder"),
        (["."], "Add a bot.toml"),
        (["mine", "--games", 0], "games must be a whole number from 1 up"),
        (["mine", "--against", "champion-history"], "history"),
        (["mine", "--against", "champion,sample"], ",greedy"),
    ],
)
def test_a_mistake_is_one_line(sevens, arguments, cause):
    bot_running("python bot.py")
    assert sevens("check-bot", *arguments).refused(cause)


def test_an_onnx_model_is_not_taken_for_a_bot_that_lacks_its_commands(sevens):
    Path("policy.onnx").touch()
    for name in (".", "policy.onnx"):
        assert sevens("check-bot", name).refused("cannot try an ONNX model")
