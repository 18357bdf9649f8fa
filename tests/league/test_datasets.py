import numpy as np
import pytest

from sevens.agents import Agent, load
from sevens.league import decisions, match
from sevens.rules import UserError, read_records

THREE = ["miser", "smarty", "random"]
ARRAYS = ("observations", "action_masks", "actions", "returns", "games", "seats", "agents")


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
@pytest.mark.parametrize("view", ["contest", "history"])
def test_the_rows_are_what_an_agent_was_shown_and_what_it_chose(view, rules):
    class Witness(Agent):
        def act(self, views):
            actions = 52 - views.action_masks()[:, ::-1].argmax(axis=1)
            seen.extend(rows(views.observations(view), views.action_masks(), actions))
            return actions

    def rows(*columns):
        return map(bytes, np.column_stack(columns).astype(np.float32))

    seen = []
    data = decisions(["smarty", Witness(), "random"], 140, view=view, rules=rules)
    its = data.seats == 1
    assert len(seen) > 140
    assert sorted(
        rows(data.observations[its], data.action_masks[its], data.actions[its])
    ) == sorted(seen)
    assert np.array_equal(data.agents, data.seats)


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
def test_a_record_file_gives_each_choice_in_order_with_its_agent_and_reward(tmp_path, rules):
    for size in (3, 5):
        match((THREE * 2)[:size], 15, rules=rules, record=tmp_path / f"{size}")
    (tmp_path / "both").write_text((tmp_path / "3").read_text() + (tmp_path / "5").read_text())
    expected = []
    for number, record in enumerate(read_records(tmp_path / "both")):
        game, others = record.game, record.game.players - 1
        for turn, (seat, card) in enumerate(game.history):
            before = game.after(turn)
            if len(before.playable) + before.may_pass > 1:
                paid = 1 if seat == game.winner else -1 / others
                if rules == "shichinarabe":
                    paid = 1 - 2 * (game.places[seat] - 1) / others
                action = card.action if card else 52
                expected.append((number, seat, record.agents[seat], action, pytest.approx(paid)))
    data = decisions(tmp_path / "both")
    names = np.array(data.names)[data.agents]
    assert (
        list(zip(data.games, data.seats, names, data.actions, data.returns, strict=True))
        == expected
    )
    assert decisions(str(tmp_path / "both"), 4).games.max() == 3


def test_a_policy_repeats_its_own_actions_from_the_arrays():
    data = decisions(["champion"] * 4, 30)
    assert np.array_equal(
        load("champion").predict(data.observations, data.action_masks), data.actions
    )


def test_the_seed_alone_decides_the_data_and_every_game_has_its_own_deal():
    one, three = (decisions(["smarty"] * 3, 4200, threads=n) for n in (1, 3))
    assert all(np.array_equal(getattr(one, name), getattr(three, name)) for name in ARRAYS)
    games, first_rows = np.unique(one.games, return_index=True)
    assert games.tolist() == list(range(4200))
    assert len(set(map(bytes, one.observations[first_rows]))) == 4200
    assert not np.array_equal(decisions(["smarty"] * 3, 9, seed=1).actions[:50], one.actions[:50])


@pytest.mark.parametrize("options", [{}, {"suits": 2, "ranks": 8, "passes": 1}])
def test_the_rotations_of_a_recorded_deal_share_its_number_and_holders_are_true(tmp_path, options):
    match(THREE, 150, record=tmp_path / "games", **options)
    data = decisions(tmp_path / "games", view="history")
    assert np.array_equal(data.deals, data.games // 3)
    assert np.array_equal(data.holders == 0, data.observations[:, :52])
    for game, record in enumerate(read_records(tmp_path / "games")):
        dealt = {card.action: seat for seat, hand in enumerate(record.game.deal) for card in hand}
        for row in np.flatnonzero(data.games == game):
            hidden = [card for card in dealt if not data.observations[row, 52 + card]]
            held = {card: (dealt[card] - data.seats[row]) % 3 for card in hidden}
            assert data.holders[row].tolist() == [held.get(card, -1) for card in range(52)]


def test_more_than_the_memory_holds_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("sevens.support.limits.free_memory", lambda: 16 * 10**9)
    with pytest.raises(UserError, match="GB of memory"):
        decisions(["smarty"] * 4, 2_000_000, view="history")


def test_the_reward_may_be_the_callers_own():
    data = decisions(THREE, 5, reward=lambda outcomes: outcomes.won * 0 + [10, 20, 30])
    assert np.array_equal(data.returns, 10 * (data.seats + 1))


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (THREE, {}, "how many games"),
        (THREE, {"games": 10**9}, "GB of memory"),
        (THREE, {"games": 1, "view": "all"}, "view must be"),
        (THREE[:2], {"games": 1}, "3 to 7 agents"),
        ("smarty", {"games": 1}, "as a list"),
        ("plain", {"passes": 3}, "played under contest"),
        ("mixed", {}, "separate files"),
    ],
)
def test_a_mistake_is_named(tmp_path, monkeypatch, source, options, cause):
    monkeypatch.chdir(tmp_path)
    match(THREE, 3, record="plain")
    match(THREE, 3, passes=1, record="other")
    (tmp_path / "mixed").write_text(
        (tmp_path / "plain").read_text() + (tmp_path / "other").read_text()
    )
    with pytest.raises(UserError, match=cause):
        decisions(source, **options)
