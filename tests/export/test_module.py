"""`--lang module`: one Python file that needs only NumPy."""

import inspect
import json
import random
import re
import runpy
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
import torch
from own_modules import Everything
from specimens import REPOSITORY, quick_only, real_views

from sevens import nets
from sevens.agents import Policy, load
from sevens.export import check_bot, export
from sevens.export.contest.moving import check_fits_protocol
from sevens.league import match
from sevens.nets.kinds.registry import KINDS
from sevens.rules import Rules, UserError
from sevens.rules.cards import action_name
from sevens.rules.options import VIEWS

compare = runpy.run_path(str(REPOSITORY / "benchmarks" / "modules.py"))["compare"]
RULES = [
    Rules(opening="any", finish="places", ranks=10),
    Rules(passes=1),
    Rules(opening="all", passes=1, finish="places", suits=2, ranks=6),
]


def scrambled(module, **options):
    """A policy in whose moves every weight has a say."""
    generator = torch.Generator().manual_seed(0)
    for weight in module.parameters():
        torch.nn.init.normal_(weight, std=0.3, generator=generator)
    return Policy.from_module(module, **options)


@pytest.fixture(scope="session")
def module(tmp_path_factory):
    """The names in the module of a named policy."""
    return cache(
        lambda name: runpy.run_path(str(export(name, "module", tmp_path_factory.mktemp("m"))[0]))
    )


@pytest.mark.parametrize("name", ["champion-shichinarabe", "champion-history", "champion-reader"])
def test_a_champions_module_makes_its_moves_with_numpy_alone(tmp_path, name):
    export(name, "module", tmp_path)
    differing, seconds = compare(load(name), tmp_path, players=5, count=10)
    assert differing == 0 and len(seconds) > 100


@pytest.mark.parametrize("rules", quick_only(RULES), ids=str)
@pytest.mark.parametrize(
    ("kind", "view"),
    [(kind, view) for kind in KINDS for view in VIEWS if (kind, view) != ("reader", "contest")],
)
def test_every_network_leaves_as_a_module_under_any_rules(tmp_path, kind, view, rules):
    policy = scrambled(nets.make(kind, view=view, rules=rules, width=8), sample=bool(rules.passes))
    export(policy, "module", tmp_path)
    report = check_bot(tmp_path, against=policy, games=3, seed=1)
    assert (report.passed, report.agreement) == (True, 1)


def test_a_traced_module_leaves_too_and_any_other_is_sent_to_onnx(tmp_path):
    policy = scrambled(Everything(104))
    assert check_bot(export(policy, "module", tmp_path)[0], against=policy).agreement == 1
    untraced = torch.nn.Sequential(torch.nn.Linear(104, 53), torch.nn.Softmax(dim=1))
    with pytest.raises(UserError, match="lang='onnx'"):
        export(Policy.from_module(untraced), "module", tmp_path)


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("champion", "hand table playable"),
        ("champion,sample", "hand table playable rng"),
        ("champion-shichinarabe", "hand table hand_sizes passes_left places playable"),
        ("champion-history", "hand table hand_sizes history ruled_out playable"),
    ],
)
def test_choose_asks_only_for_what_the_policy_reads(module, name, fields):
    assert list(inspect.signature(module(name)["choose"]).parameters) == fields.split()


def test_cards_may_be_written_loosely_or_as_indices_and_a_stuck_hand_passes(module):
    choose = module("champion")["choose"]
    assert choose(["KS", "10d"], {"7D", "8d", 21}) == "TD"
    assert (choose(["KS"], ["7D"]), choose(["7C", "7D"], [])) == ("pass", "7D")
    assert choose(["7C", "7D"], [], playable=["7C"]) == "7C"


def test_a_sampling_module_draws_by_the_policys_chances(tmp_path):
    policy = scrambled(nets.make("lookup", width=8), sample=True)
    choose = runpy.run_path(str(export(policy, "module", tmp_path)[0]))["choose"]
    views = real_views(50)
    chances = policy.probabilities(views)
    closest = int(chances.max(axis=1).argmin())
    view = views[closest]
    drawn = Counter(choose(view.hand, view.table, rng=random.Random(seed)) for seed in range(1000))
    found = [drawn[action_name(action)] / 1000 for action in range(53)]
    assert found == pytest.approx(chances[closest], abs=0.08)
    with pytest.raises(TypeError, match=r"random.Random\(seed\), not 0"):
        choose(["KS"], ["7D"], rng=0)


POSITION = {
    "hand": ["AC", "2C", "3C", "4C", "5C", "6C", "8C", "9C", "TC", "JC", "QC", "KC", "6D"],
    "table": ["7D", "8D", "7C"],
    "hand_sizes": [13, 12, 12, 12],
    "history": [(1, "7D"), (2, "8D"), (3, "7C")],
    "ruled_out": [[], [], [], []],
    "passes_left": [3, 3, 3, 3],
    "places": [None] * 4,
    "playable": ["6C", "8C", "6D"],
}


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("champion", {"hand": ["1X"]}, "'1X', which is not a card"),
        ("champion", {"hand": "6D 9D"}, "hand must be a list"),
        ("champion", {"hand": ["6D", "6d"]}, "6D twice"),
        ("champion", {"hand": ["6D", "7D"]}, "in the hand and on the table: 7D"),
        ("champion", {"hand": []}, "1 to 18 cards"),
        ("champion", {"table": ["7D", "9D"]}, "no run from a seven: 9D"),
        ("champion", {"playable": ["AC"]}, "not open or not in the hand: AC"),
        ("champion-history", {"hand_sizes": [13, 36]}, "3 to 7 seats"),
        ("champion-history", {"hand_sizes": [12, 13, 12, 12]}, "start with your own, 13"),
        ("champion-history", {"hand_sizes": [13, 12, 12, 11]}, "add up to 36"),
        ("champion-history", {"history": [(1, "7D"), (2, "8D")]}, "history and table: 7C"),
        ("champion-history", {"history": [(4, "7D")]}, "count from you"),
        ("champion-history", {"history": [(0, "7D"), (1, "8D"), (2, "7C")]}, "were dealt"),
        ("champion-history", {"ruled_out": [[], ["KS"], [], []]}, "never yet open: KS"),
        ("champion-shichinarabe", {"playable": None}, "opening sevens, and lacks: 7H 7S"),
        ("champion-shichinarabe", {"passes_left": [3, 3, -1, 3]}, "passes_left needs"),
        ("champion-shichinarabe", {"places": [None, 4, None, None]}, "hold no cards"),
        ("champion-shichinarabe", {"table": ["7D", "9D", "7C"]}, "no seat is out: 9D"),
    ],
)
def test_an_impossible_position_is_refused_by_its_cause(module, name, change, cause):
    choose = module(name)["choose"]
    sound = {key: POSITION[key] for key in inspect.signature(choose).parameters if key in POSITION}
    assert choose(**sound) in ("6C", "8C", "6D", "pass")
    with pytest.raises(ValueError, match=re.escape(cause)):
        choose(**sound | change)


def test_a_module_sits_in_a_match_in_its_policys_place(sevens):
    ran = sevens("export", "champion-history", "--lang", "module", "--author", "A\nimport no")
    assert sevens(*ran.out.partition("Try it: sevens ")[2].split(), "--games", 1).status == 0
    records = []
    for name in ("champion-history", "runs/module/policy.py:play"):
        file = f"{len(records)}.jsonl"
        flags = ["--games", 6, "--opening", "all", "--record", file]
        sevens("match", f"me={name}", "smarty", "random", *flags)
        records.append([json.loads(line) for line in Path(file).read_text().splitlines()])
    assert records[0] == records[1]


@pytest.mark.parametrize(
    ("name", "rules"),
    [("champion", "shichinarabe"), ("champion", "cinquillo"), ("champion-shichinarabe", "contest")],
)
def test_a_module_is_not_seated_under_rules_that_its_policy_cannot_play(module, name, rules):
    with pytest.raises(UserError, match="was trained under the rules"):
        match([module(name)["play"], "random", "random"], 3, rules=rules)


@pytest.mark.parametrize("rules", ["shichinarabe", "cinquillo"])
def test_a_wrapped_module_objects_to_the_wrong_rules_that_a_view_shows(module, rules):
    with pytest.raises(ValueError, match="this policy was trained"):
        list(map(module("champion")["play"], real_views(30, rules=rules)))


def test_a_module_plays_under_other_rules_that_its_policy_can_play(module):
    own, exported = (
        match([agent, "miser", "miser"], 30, finish="places").pooled[0].mean_place
        for agent in ("champion-shichinarabe", module("champion-shichinarabe")["play"])
    )
    assert own == exported


def test_check_bot_fails_a_module_that_differs_or_is_broken(sevens):
    [file] = export("champion", "module", "out")
    ran = sevens("check-bot", "out", "--against", "smarty")
    assert ran.status == 1 and "FAIL  agreement with smarty" in ran.out
    assert sevens("check-bot", "out", "--against", "champion-shichinarabe").refused("exported from")
    assert check_bot("out/policy.py:play", move_timeout=1e-9).faults == {"stall": 3}
    file.write_text(file.read_text().replace("return MOVES[moves[0]]", "return 1 / 0"))
    assert "raised ZeroDivisionError" in sevens("check-bot", "out").out


@pytest.mark.parametrize(
    ("history", "ruled_out", "cause"),
    [
        ([(1, "5S"), (2, "6S"), (3, "7S"), (3, "7D")], [[]] * 4, "not yet open: 5S"),
        ([(3, "7D"), (3, "7S"), (2, "6S"), (1, "5S")], [[]] * 4, "you passed while holding: 6D"),
        ([(3, "7D"), (1, "7S"), (2, "6S"), (3, "5S")], [["6D"], [], [], []], "could hold it: 6D"),
        ([(3, "7D"), (1, "7S"), (2, "6S"), (3, "5S")], [[], *[["4S"]] * 3], "could hold it: 4S"),
    ],
)
def test_a_past_that_no_game_could_have_is_refused(module, history, ruled_out, cause):
    hand = ["6D", "8D", "7H", *(f"{rank}C" for rank in "A23459TJQK")]
    table = [card for _, card in history]
    with pytest.raises(ValueError, match=cause):
        module("champion-history")["choose"](hand, table, [13, 12, 12, 11], history, ruled_out)


def test_a_module_that_reads_the_history_is_not_asked_about_an_input_txt(module):
    with pytest.raises(UserError, match="needs the history"):
        check_fits_protocol(load(module("champion-history")["play"]))
