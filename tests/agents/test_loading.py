import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from specimens import real_views, untrained_policy

from sevens.agents import Agent, load
from sevens.agents.names import located, runs_no_code
from sevens.agents.policy_file import write_policy
from sevens.league import match
from sevens.rules import UserError

BOTS = """
import numpy as np

def last(view):
    return view.playable[-1]

class Last:
    def act(self, views):
        return 52 - views.action_masks()[:, ::-1].argmax(axis=1)

def broken(view):
    return 1 / 0

def cheat(view):
    return view.table[0]

def coin(view):
    return view.rng.choice(view.playable)

def quits(view):
    raise SystemExit

def talks(view):
    print("thinking")
    return view.playable[0]

class Wrong:
    def act(self, views):
        return np.full(len(views), 52)

number = 3
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bots.py").write_text(BOTS)
    (tmp_path / "bad.py").write_text("import numpy\nnumpy.nothing")
    (tmp_path / "lr=1,a").mkdir()
    (tmp_path / "empty").mkdir()
    write_policy(untrained_policy(), tmp_path / "lr=1,a/policy.safetensors")


@pytest.mark.parametrize(
    ("text", "name", "same_as"),
    [
        ("me=smarty", "me", "smarty"),
        ("<b>=1+1=smarty", "<b>=1+1", "smarty"),
        ("lr=1,a", "lr=1,a", "lr=1,a/policy.safetensors"),
        ("me=lr=1,a,sample", "me", "lr=1,a,sample"),
        ("a,b=smarty", "a,b", "smarty"),
        ("swift,greedy", "swift,greedy", "swift"),
        ("me=bots.py:last", "me", "./bots.py:last"),
        ("search,base=blocker", "search,base=blocker", "deep=search,base=blocker"),
    ],
)
def test_labels_and_switches_are_told_from_paths(text, name, same_as):
    assert load(text).name == name
    assert load(text).fingerprint() == load(same_as).fingerprint()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("smartie", "Did you mean 'smarty'"),
        ("me=Blocker", "Did you mean 'blocker'"),
        ("", "Unknown agent"),
        ("runs/gone", "no such file"),
        ("empty", "holds no policy"),
        (sys.executable, "is not an agent. Use one of"),
        ("bots.py", "Name the bot inside"),
        ("bots.py:lst", "Did you mean 'last'"),
        ("bots.py:number", "is not an agent"),
        ("gone.py:bot", "Cannot read gone.py"),
        ("bad.py:bot", "AttributeError.*line 2"),
        ("smarty,sample", "no switch 'sample'"),
        ("champion,smaple", "mean 'sample'.* It takes sample, greedy, network"),
        ("swift,sampel=smarty", "no switch 'sampel'"),
        ("me=swift,x=smarty", "no switch 'x'"),
        ("sleuth,modle=smarty", "no switch 'modle'.*mean 'model'"),
        ("sleuth,redeals=5, mode1=smarty", "no switch 'mode1'"),
        ("sluth,modle=smarty", "Did you mean 'sleuth'"),
        ("swift,sample=smarty", "takes no value"),
        ("swift,sample,greedy", "Leave one of the switches out"),
        ("search,redeals=5,redeals=6", "twice"),
    ],
)
def test_a_wrong_name_gets_its_cause(text, words):
    with pytest.raises(UserError, match=words):
        load(text)


@pytest.mark.parametrize(
    "name",
    [
        "me=@lr=1,a,sample,network=@bots.py:Last",
        "sleuth,base=@bots.py:last,model=swift,sample,redeals=5",
        "nowhere.py:bot",
        "smarty",
    ],
)
def test_a_names_paths_can_count_from_another_folder(tmp_path, monkeypatch, name):
    (tmp_path / "smarty").mkdir()
    monkeypatch.chdir("empty")
    assert located(name.replace("@", ""), tmp_path) == name.replace("@", f"{tmp_path}/")


def test_names_that_could_run_code_are_told_from_those_that_cannot():
    assert all(map(runs_no_code, ["a=smarty", "lr=1,a,sample", "sleuth,base=swift,sample"]))
    unsafe = ["bots.py:last", "empty", "search,base=bots.py:last", "swift,network=bots.py:Last"]
    assert not any(map(runs_no_code, unsafe))


def test_a_function_a_batched_class_and_a_subclass_play_alike():
    class Last(Agent):
        def act(self, views):
            return np.array([view.playable[-1].action for view in views])

    views = real_views(200)
    for agent in ("bots.py:last", "bots.py:Last", lambda view: view.playable[-1].lower()):
        assert (load(agent).act(views) == Last().act(views)).all()


@pytest.mark.parametrize(
    ("bot", "kind", "words"),
    [
        ("broken", "crash", "ZeroDivisionError.*line 12"),
        ("quits", "crash", "SystemExit"),
        ("cheat", "illegal", "not playable"),
        ("Wrong", "illegal", "not the index of a playable card"),
    ],
)
def test_a_python_bots_faults_are_counted_with_one_warning(bot, kind, words):
    with pytest.warns(UserWarning, match=words) as warned:
        result = match([f"bots.py:{bot}", "smarty", "smarty"], 30).players[0]
    assert len(warned) == 1
    assert result.fault_kinds == {kind: result.faults} and result.faults > 30


def test_a_bot_that_draws_from_its_views_generator_repeats():
    lineup = ["bots.py:coin", "random", "random"]
    assert match(lineup, 300, threads=1).players == match(lineup, 300, threads=2).players


@pytest.mark.parametrize("helper", ["helper", "parts.helper"])
def test_each_version_of_a_bot_gets_its_own_helper(tmp_path, monkeypatch, helper):
    def version(name, place):
        file = tmp_path / name / f"{helper.replace('.', '/')}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"PLACE = {place}")
        (tmp_path / name / "bot.py").write_text(
            f"from {helper} import PLACE\ndef play(view): return view.playable[PLACE]"
        )
        return load(f"{name}/bot.py:play")

    monkeypatch.syspath_prepend(tmp_path / "first")  # As if a script lay there.
    first, last, edited = version("first", 0), version("last", -1), version("last", 0)
    views = real_views(20)
    assert (first.act(views) < last.act(views)).all()
    assert (first.act(views) == edited.act(views)).all()
    assert last.fingerprint() != first.fingerprint() == edited.fingerprint()


def test_a_bot_from_a_file_can_be_sent_to_another_process():
    views = real_views(20)
    code = "import pickle, sys; bot, views = pickle.load(sys.stdin.buffer); print(*bot.act(views))"
    sent = pickle.dumps((bot := load("bots.py:last"), views))
    said = subprocess.check_output([sys.executable, "-c", code], input=sent, cwd="empty")
    assert list(map(int, said.split())) == bot.act(views).tolist()


def test_what_a_bot_prints_stays_out_of_the_json(sevens):
    ran = sevens("match", "bots.py:talks", "smarty", "smarty", "--games", 3, "--json")
    assert json.loads(ran.out)["games"] == 3
    assert "thinking" in ran.err


def test_what_a_bots_child_process_prints_stays_out_of_the_json(tmp_path):
    (tmp_path / "loud.py").write_text("import os\nfrom bots import last\nos.system('echo hello')")
    command = "-m sevens match loud.py:last smarty smarty --games 3 --json"
    assert json.loads(subprocess.check_output([sys.executable, *command.split()]))["games"] == 3


def test_search_hands_a_policys_switches_to_its_base():
    assert load("search,base=champion,sample").base.sample
