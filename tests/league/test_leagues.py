import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from specimens import SAMPLES, untrained_policy

from sevens.agents.policy_file import write_policy
from sevens.league import league, match
from sevens.rules import UserError, read_records

FIVE = ["random", "dummy", "smarty", "outermost", "blocker"]


def outcome(result):
    return replace(result, seconds=0, new_games=0)


def cross_play(result):
    return {(row.agent, n): r for row in result.by_size[0].agents for n, r in row.among.items()}


def test_the_heuristics_are_ranked_by_strength_and_only_near_equals_are_tied():
    result = league(FIVE, 100_000)
    assert [s.agent for s in result.standings[:3]] == ["blocker", "smarty", "outermost"]
    assert [len(s.tied_with) for s in result.standings[:3]] == [0, 0, 0]
    assert all(s.low < s.rating < s.high for s in result.standings)
    assert sum(s.rating for s in result.standings) == pytest.approx(0, abs=1e-9)
    assert cross_play(result)["smarty", "random"].win_rate == pytest.approx(0.507, abs=0.03)
    assert (result.games, result.retrials) == (100_000, ())


def test_the_seed_alone_decides_the_result():
    one, three = (outcome(league(FIVE, 80_000, players=(3, 5), threads=n)) for n in (1, 3))
    assert one == three != outcome(league(FIVE, 80_000, players=(3, 5), seed=1))


@pytest.mark.parametrize("agents", [FIVE[:2], FIVE], ids=["two", "five"])
def test_every_figure_can_be_counted_from_the_recorded_games(agents, tmp_path):
    result = league(agents, 1000, players=(3, 4, 7), record=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    assert len(records) == result.new_games
    for size in result.by_size:
        games = [r for r in records[: result.games] if r.game.players == size.players]
        held = Counter(pair for r in games for pair in enumerate(r.agents))
        won = Counter((r.game.winner, r.agents[r.game.winner]) for r in games)
        assert len(games) == size.games
        assert max(len(set(r.agents)) for r in games) == min(len(agents), size.players)
        for row in size.agents:
            seats = [(seat, row.agent) for seat in range(size.players)]
            assert row.by_seat == tuple(won[seat] / held[seat] for seat in seats)


def test_the_leader_of_equals_is_tied_and_scored_again_on_fresh_deals(tmp_path):
    result = league(["random"] * 4, 960, record=tmp_path / "games.jsonl")
    assert [len(s.tied_with) for s in result.standings] == [3] * 4
    records = list(read_records(tmp_path / "games.jsonl"))
    rated, fresh = records[: result.games], records[result.games :]
    assert not {r.game.deal for r in rated} & {r.game.deal for r in fresh}
    wins = sum(r.agents[r.game.winner] == result.standings[0].agent for r in fresh)
    (retrial,) = result.retrials
    assert (retrial.games, retrial.fresh.win_rate) == (len(fresh), wins / len(fresh))


def test_matches_and_leagues_share_no_deals(tmp_path):
    league(FIVE[:2], 80, record=tmp_path / "a")
    match(FIVE[:4], 80, record=tmp_path / "b")
    deals = [{record.game.deal for record in read_records(tmp_path / name)} for name in "ab"]
    assert len(deals[0] | deals[1]) == 40


def test_an_interrupted_league_continues_to_the_result_of_an_unbroken_one(tmp_path):
    def interrupt(games):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        league(FIVE, 64_000, out=tmp_path, progress=interrupt)
    resumed = league(FIVE[::-1], 64_000, out=tmp_path)
    assert 0 < resumed.new_games < 64_000
    assert outcome(resumed) == outcome(league(FIVE, 64_000))
    assert league(FIVE, 64_000, out=tmp_path).new_games == 0


def test_more_games_extend_a_finished_league(tmp_path):
    league(FIVE, 16_000, out=tmp_path)
    longer = league(FIVE, 32_000, out=tmp_path)
    assert longer.new_games == 16_000
    assert outcome(longer) == outcome(league(FIVE, 32_000))


def test_a_newcomer_plays_only_its_own_games(tmp_path):
    before = league(FIVE[:3], 480, out=tmp_path / "league")
    with pytest.warns(UserWarning, match="lack the 480 games"):
        after = league(
            ["blocker", *FIVE[:3]], 480, out=tmp_path / "league", record=tmp_path / "new"
        )
    assert after.games == 2 * before.games
    rated = list(read_records(tmp_path / "new"))[: before.games]
    assert all("blocker" in record.agents for record in rated)
    assert after.new_games == len(rated) + sum(retrial.games for retrial in after.retrials)
    assert cross_play(before).items() < cross_play(after).items()


def test_an_agent_that_is_no_longer_named_is_left_out(tmp_path):
    league(FIVE, 16_000, out=tmp_path)
    fewer = league(FIVE[:4], 9600, out=tmp_path)
    assert fewer.new_games == 0
    assert 4800 < fewer.games < 9600
    assert [s.agent for s in fewer.standings][:2] == ["smarty", "outermost"]


def test_agents_are_known_by_their_content_and_not_their_path(tmp_path):
    def new_games(path):
        return league([path, "smarty"], 160, out=tmp_path / "league").new_games

    write_policy(untrained_policy(seed=0), tmp_path / "a.safetensors")
    assert new_games(tmp_path / "a.safetensors") == 160
    assert new_games(shutil.copy(tmp_path / "a.safetensors", tmp_path / "b.safetensors")) == 0
    write_policy(untrained_policy(seed=1), tmp_path / "a.safetensors")
    assert new_games(tmp_path / "a.safetensors") == 160


def test_an_agent_whose_content_is_unknown_always_plays_anew(tmp_path):
    for _ in range(2):
        assert league([lambda view: view.playable[0], "smarty"], 16, out=tmp_path).new_games == 16


def test_a_glob_enters_a_runs_snapshots(tmp_path):
    paths = [tmp_path / "snapshots" / f"{steps}.safetensors" for steps in (900, 1000)]
    for seed, path in enumerate(paths):
        write_policy(untrained_policy(seed=seed), path)
    result = league([f"{tmp_path}/snapshots/*"], 16)
    assert {s.agent for s in result.standings} == set(map(str, paths))


def test_faults_stay_with_their_agent_in_a_continued_league(tmp_path):
    (tmp_path / "bot.py").write_text("def mute(view):\n    return None\n")
    agents = ["smarty", f"mute={tmp_path}/bot.py:mute"]
    with pytest.warns(UserWarning, match="not a card"):
        first = league(agents, 320, out=tmp_path / "league")
    assert [list(s.fault_kinds) for s in first.standings] == [[], ["missing"]]
    assert league(agents[::-1], 320, out=tmp_path / "league").standings == first.standings


def test_a_league_stored_in_version_1_continues(tmp_path):
    shutil.copytree(SAMPLES / "league-v1", tmp_path, dirs_exist_ok=True)
    stored = json.loads((tmp_path / "results.json").read_text())
    result = league(["smarty", "random"], 160, out=tmp_path)
    assert (stored["version"], result.new_games) == (1, 0)
    assert [s.win_rate for s in result.standings] == [s["win_rate"] for s in stored["standings"]]
    assert outcome(result) == outcome(league(["smarty", "random"], 160))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("deals.npz", b"", "deals.npz is damaged"),
        ("deals.npz", b"PK\x03\x04 cut off", "deals.npz is damaged"),
        ("ledger.json", b"{", "ledger.json is damaged"),
        ("ledger.json", b'{"version": 1}', "ledger.json is damaged"),
        ("ledger.json", b'{"version": 99}', "Upgrade"),
    ],
)
def test_a_damaged_league_is_refused_by_name(tmp_path, file, content, cause):
    shutil.copytree(SAMPLES / "league-v1", tmp_path, dirs_exist_ok=True)
    (tmp_path / "games" / file).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        league(["smarty", "random"], 160, out=tmp_path)


@pytest.mark.needs("sh")
def test_a_crashing_program_is_counted_and_never_stops_the_league(tmp_path):
    (tmp_path / "bot.toml").write_text('run = ["sh", "-c", "exit 3"]')
    with pytest.warns(UserWarning, match="status 3"):
        result = league([f"crasher={tmp_path}", "smarty"], 12, players=3, threads=2)
    kinds = {standing.agent: list(standing.fault_kinds) for standing in result.standings}
    assert (result.games, kinds) == (12, {"crasher": ["crash"], "smarty": []})


def test_an_interrupted_league_keeps_its_record_and_shuts_out_a_second_one(tmp_path):
    def interrupt(games):
        with pytest.raises(UserError, match="Another process"):
            league(FIVE[:2], 80, out=tmp_path / "league")
        raise KeyboardInterrupt

    def play(record, progress=None):
        folder, file = tmp_path / "league", tmp_path / record
        return league(FIVE[:2], 80, players=(3, 4), out=folder, record=file, progress=progress)

    with pytest.raises(KeyboardInterrupt):
        play("first", interrupt)
    with pytest.warns(UserWarning, match="games played earlier"):
        result = play("rest")
    first, rest = (len(list(read_records(tmp_path / name))) for name in ("first", "rest"))
    assert first + rest == result.games


def test_a_glob_may_carry_a_switch(tmp_path):
    for seed in range(2):
        write_policy(untrained_policy(seed=seed), tmp_path / f"{seed}.safetensors")
    standings = league([f"{tmp_path}/*,sample"], 16).standings
    assert {Path(row.agent).name for row in standings} == {f"{n}.safetensors,sample" for n in "01"}
