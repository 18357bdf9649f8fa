"""The self-play environment, held to the AEC one."""

import numpy as np
import pytest

from sevens.agents import load
from sevens.envs import make_self_play_env, sevens_v1
from sevens.rules import PASS, UserError


@pytest.mark.parametrize(
    "options",
    [
        {"skip": "forced"},
        {"skip": "nothing", "reward": "pips", "opening": "any"},
        {"skip": "forced", "players": {3, 5, 7}, "view": "history"},
        {"skip": "passes", "rules": "shichinarabe", "players": {3, 6}},
        {"skip": "forced", "players": 3, "suits": 1, "ranks": 6},
    ],
    ids=str,
)
def test_a_table_plays_the_aec_games_move_for_move(options):
    tables, aec = make_self_play_env(3, **options), sevens_v1.env(ask_every_seat=False, **options)
    turn, rng, games = tables.reset(seed=5), np.random.default_rng(0), 0
    aec.reset(seed=5)
    assert not turn.ended.any() and not turn.rewards.any()
    while games < 4:
        seen = aec.last()[0]
        assert (f"player_{turn.seats[0]}", turn.players[0]) == (aec.agent_selection, aec.num_agents)
        assert np.array_equal(turn.observations[0], seen["observation"])
        assert np.array_equal(turn.action_masks[0], seen["action_mask"])
        actions = (turn.action_masks * (1 + rng.random((3, 53)))).argmax(axis=1)
        turn = tables.step(actions)
        aec.step(actions[0])
        assert turn.rewards[0].tolist() == [*aec.rewards.values(), *[0] * (7 - aec.num_agents)]
        assert turn.ended[0] == aec.terminations["player_0"]
        assert turn.winners[0] == aec.infos["player_0"]["winner"]
        if turn.ended[0]:
            games += 1
            aec.reset()


def test_fixed_agents_play_their_seats_and_no_game_goes_unpaid():
    """With `smarty` in every seat, the winners cannot depend on which seats are the caller's."""

    def first_winners(own):
        agents = {seat: "smarty" for seat in range(7) if seat not in own}
        env = make_self_play_env(200, players=7, agents=agents, illegal="raise")
        turn, winners = env.reset(seed=0), np.full(200, -1)
        without_a_choice = turn.action_masks[:, PASS].sum()
        while (winners < 0).any():
            assert set(turn.seats) <= set(own)
            turn = env.step(load("smarty").predict(turn.observations, turn.action_masks))
            winners = np.where(winners < 0, turn.winners, winners)
        return winners.tolist(), without_a_choice

    (everyone, none), (one, some) = first_winners(range(7)), first_winners([4])
    assert everyone == one == first_winners([0, 2])[0]
    assert none == 0 < some


def test_an_illegal_move_is_flagged_at_its_table():
    env = make_self_play_env(2)
    legal = env.reset(seed=0).action_masks[0].argmax()
    with pytest.warns(UserWarning, match="illegal action") as caught:
        assert env.step([legal, PASS]).illegal_move.tolist() == [False, True]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"agents": ["smarty"]}, "a dict by seat"),
        ({"agents": {4: "smarty"}}, "seats 0 to 3"),
        ({"agents": dict.fromkeys(range(3), "smarty"), "players": {3, 4}}, "Leave a seat"),
        ({"opponents": "smarty"}, "no option 'opponents'"),
    ],
)
def test_wrong_seatings_are_refused(options, named):
    with pytest.raises(UserError, match=named):
        make_self_play_env(2, **options)
