import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import stdtrit
from specimens import quick_only, untrained_policy

from sevens.league import match
from sevens.rules import UserError, read_records
from sevens.rules.options import Options
from sevens.support.intervals import rate_over_deals, student_reach

REFERENCE_FIGURES = [
    ({"dummy": 1, "smarty": 3}, [10.5, 29.8]),
    ({"dummy": 2, "smarty": 2}, [13.0, 37.0]),
    ({"dummy": 3, "smarty": 1}, [17.2, 48.3]),
    ({"random": 1, "smarty": 3}, [10.5, 29.8]),
    ({"random": 2, "smarty": 2}, [12.7, 37.3]),
    ({"random": 3, "smarty": 1}, [16.4, 50.8]),
    ({"dummy": 4}, [25]),
    ({"random": 4}, [25]),
    ({"smarty": 4}, [25]),
    ({"outermost": 1, "smarty": 3}, [14.7]),
    *(({"smarty": 1, "random": n}, [r]) for n, r in enumerate([73.3, 50.7, 35, 25.4, 19.8], 2)),
    *(({"blocker": 1, "smarty": n}, [r]) for n, r in enumerate([38.8, 27.3, 21.1, 17.2, 14.6], 2)),
]


@pytest.mark.parametrize(("seats", "figures"), quick_only(REFERENCE_FIGURES), ids=str)
def test_the_heuristics_reproduce_a_separate_implementations_figures(seats, figures):
    pooled = match(list(Counter(seats).elements()), 400_000).pooled
    assert [100 * p.win_rate for p in pooled][: len(figures)] == pytest.approx(figures, abs=0.4)


@pytest.mark.parametrize("players", range(3, 8))
@pytest.mark.parametrize("agent", ["smarty", untrained_policy()], ids=["heuristic", "policy"])
def test_a_deterministic_agent_among_its_copies_scores_exactly_par(agent, players):
    assert [p.win_rate for p in match([agent] * players, 200).players] == [1 / players] * players


def test_the_seed_alone_decides_the_result():
    agents = ["random", "dummy", "smarty", "blocker"]
    one, three = (replace(match(agents, 50_000, threads=n), seconds=0) for n in (1, 3))
    assert one == three
    assert match(agents, 50_000, seed=1).players != one.players


def test_a_bot_with_its_own_generator_repeats_on_any_number_of_threads():
    def play(threads):
        rng = np.random.default_rng(0)
        bot = lambda view: view.playable[rng.integers(len(view.playable))]  # noqa: E731
        return match([bot, "smarty", "smarty"], 800, threads=threads).players

    assert play(1) == play(3)


def test_recorded_games_show_each_deal_from_every_seat_and_varied_neighbours(tmp_path):
    names = ["random", "dummy", "smarty", "blocker"]
    result = match(names, 198, opening="any", record=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    assert len(records) == result.games == 200
    by_deal = defaultdict(list)
    for record in records:
        by_deal[record.game.deal].append(record.agents)
    assert len(by_deal) == 50
    for tables in by_deal.values():
        assert all(sorted(seat) == sorted(names) for seat in zip(*tables, strict=True))
    assert len({record.agents for record in records if record.agents[0] == "random"}) == 6
    wins = Counter(record.agents[record.game.winner] for record in records)
    assert [p.win_rate for p in result.players] == [wins[name] / 200 for name in names]
    assert {record.game.rules.opening for record in records} == {"any"}


@pytest.mark.parametrize(
    ("deals", "least", "most"), [(2, 0.95, 1), (8, 0.94, 1), (300, 0.93, 0.97)]
)
@pytest.mark.parametrize("odds", [[0.2, 0.62, 0.16, 0.02, 0], [0.62, 0.34, 0.04, 0, 0]], ids=str)
def test_intervals_cover_a_known_win_rate(odds, deals, least, most):
    truth = np.dot(odds, range(5)) / 4
    rates = map(rate_over_deals, np.random.default_rng(0).multinomial(deals, odds, 2000))
    assert least <= np.mean([rate.low <= truth <= rate.high for rate in rates]) <= most


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 50, 399, 400, 401, 5000, 10**10])
def test_students_quantile_is_scipys(freedom):
    assert student_reach(freedom) == pytest.approx(stdtrit(freedom, 0.975), rel=1e-11)


def test_deals_that_all_end_alike_still_leave_doubt():
    assert rate_over_deals(np.array([0, 1, 0, 0, 0])).high == 1
    assert rate_over_deals(np.array([100, 0, 0, 0, 0])).high == pytest.approx(3 / 400, rel=0.1)


def test_faults_are_counted_by_kind_under_the_bots_name():
    def crasher(view):
        raise RuntimeError("oops")

    with pytest.warns(UserWarning, match="random card"):
        crashed, silent, sound = match([crasher, lambda view: None, "smarty"], 30).players
    assert (crashed.agent, crashed.fault_kinds) == ("crasher", {"crash": crashed.faults})
    assert silent.fault_kinds == {"missing": silent.faults}
    assert (sound.faults, sound.fault_kinds) == (0, {})


def test_copies_are_pooled_and_namesakes_are_not():
    result = match(["a=smarty", "a=random", "a=smarty", "blocker"], 400)
    assert [(p.agent, p.seats) for p in result.pooled] == [("a", 2), ("a #2", 1), ("blocker", 1)]
    both = (result.players[0].win_rate + result.players[2].win_rate) / 2
    assert result.pooled[0].win_rate == pytest.approx(both)


def test_progress_adds_up_to_the_games_played():
    steps = []
    assert match(["random"] * 3, 30_001, progress=steps.append).games == sum(steps) == 30_003
    assert len(steps) > 1


def test_an_interrupted_match_records_its_finished_games(tmp_path):
    def interrupt(games):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        match(["random"] * 3, 30, record=tmp_path / "games.jsonl", progress=interrupt)
    (record,) = tmp_path.iterdir()
    assert len(list(read_records(record))) > 0


@pytest.mark.parametrize("games", [0, 1.5, True, "10"])
def test_a_game_count_must_be_a_whole_number_from_one(games):
    with pytest.raises(UserError, match="number of games"):
        match(["random"] * 3, games)


def test_a_match_of_heuristics_imports_nothing_heavy():
    code = (
        "import json, sys; from sevens.league import match; match(['smarty'] * 3, 9); "
        "print(json.dumps(list(sys.modules)))"
    )
    modules = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"torch", "matplotlib", "jinja2", "scipy.stats"} & set(modules)


@pytest.mark.parametrize("command", ["match", "league", "compare", "contest"])
def test_a_result_says_how_its_policies_played_and_at_which_new_table_size(sevens, command):
    policy = untrained_policy()
    policy.options = Options(players=5)
    policy.save("five.safetensors")
    agents = ["five.safetensors", "swift,sample", "smarty"][: 2 if command == "compare" else 3]
    line = [command, *agents, "--repeats" if command == "contest" else "--games", 3]
    shown = sevens(*line).out
    assert "Played greedily: five.safetensors." in shown and "Sampled: swift,sample." in shown
    assert re.search(r"Never trained at tables of [34]: five.safetensors\.", shown)
    assert len(json.loads(sevens(*line, "--json").out)["notes"]) == 3
