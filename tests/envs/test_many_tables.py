"""The native vector environments, held to their libraries' own loops over single ones."""

import gc
import weakref
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics
from sb3_contrib.common.maskable.utils import get_action_masks
from specimens import untrained_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from sevens.agents import Agent, load
from sevens.envs import make_sb3_vec_env
from sevens.rules import PASS, UserError
from sevens.rules.view_batch import position_views

ID = "sevens.envs:Sevens-v1"
MIXED = {"players": {3, 7}, "opponents": {"random", "smarty"}, "view": "history"}


def masks_of(marks):
    return marks.astype(np.int64) @ (1 << np.arange(52))


def smarty_moves(observations, masks):
    views = position_views(masks_of(observations[:, :52]), masks_of(observations[:, 52:104]))
    return np.where(masks[:, PASS], PASS, load("smarty").act(views))


def first_games(env, steps=20):
    """The final info of each table's first game, with the lowest card laid throughout."""
    _, info = env.reset(seed=0)
    finals = {}
    for _ in range(steps):
        *_, over, _, info = env.step(info["action_mask"].argmax(axis=1))
        for row in np.flatnonzero(over):
            finals.setdefault(row, {key: values[row] for key, values in info.items()})
    return list(finals.values())


class Counting(Agent):
    def __init__(self):
        self.batches = []

    def act(self, views):
        self.batches.append(len(views))
        return views.action_masks().argmax(axis=1)


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_does_what_gymnasiums_own_loop_does(mode):
    native = gymnasium.make_vec(ID, autoreset_mode=mode, **MIXED)
    looped = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **MIXED)
    assert native.metadata["autoreset_mode"] == mode

    def agree(ours, theirs):
        assert theirs.keys() <= ours.keys()
        for key, value in theirs.items():
            if isinstance(value, dict):
                agree(ours[key], value)
            else:
                assert np.array_equal(ours[key][0], value[0])

    assert np.array_equal(native.reset(seed=0)[0], looped.reset(seed=0)[0])
    games = 0
    for step in range(150):
        actions = native.action_masks().argmax(axis=1) if step % 3 else np.array([0])
        (*ours, info), (*theirs, their_info) = native.step(actions), looped.step(actions)
        assert all(map(np.array_equal, ours, theirs))
        agree(info, their_info)
        games += (over := ours[2])[0]
        if over[0] and mode == AutoresetMode.DISABLED:
            with pytest.raises(UserError, match="reset_mask"):
                native.step(actions)
            ours, theirs = (env.reset(options={"reset_mask": over}) for env in (native, looped))
            assert np.array_equal(ours[0], theirs[0])
    assert games > 10


def test_the_sb3_environment_does_what_dummy_vec_env_does():
    native = make_sb3_vec_env(num_envs=1, seed=0, **MIXED)
    looped = DummyVecEnv([partial(gymnasium.make, ID, **MIXED)])
    looped.seed(0)
    assert np.array_equal(native.reset(), looped.reset())
    length = 0
    for _ in range(100):
        masks = get_action_masks(native)
        assert np.array_equal(masks, get_action_masks(looped))
        (*ours, [info]), (*theirs, [their_info]) = (
            e.step(masks.argmax(1)) for e in (native, looped)
        )
        assert all(map(np.array_equal, ours, theirs))
        their_info["cards_left"] = their_info["cards_left"][: info["players"]]
        ending = ["winner", "cards_left", "terminal_observation"] if ours[2][0] else []
        for key in ["action_mask", "seat", "players", "illegal_move", *ending]:
            assert np.array_equal(info[key], their_info[key])
        assert native.reset_infos[0]["seat"] == looped.reset_infos[0]["seat"]
        length += 1
        if ours[2][0]:
            assert (info["episode"]["r"], info["episode"]["l"]) == (ours[1][0], length)
            assert info["is_success"] == (ours[1][0] == 1)
            length = 0


def test_an_sb3_attribute_belongs_to_its_table():
    env = make_sb3_vec_env(num_envs=3, seed=0, render_mode="ansi")
    env.reset()
    assert np.array_equal([masks() for masks in env.get_attr("action_masks")], env.action_masks())
    assert env.get_attr("render", 2)[0]() == env.env_method("render")[2]
    with pytest.raises(UserError, match="all tables at once"):
        env.get_attr("set_opponents")[1]("random")
    with pytest.raises(UserError, match="reward is fixed"):
        env.set_attr("reward", "pips")


@pytest.mark.slow
def test_masks_under_spawned_subprocesses_are_those_of_dummy_vec_env():
    makers = [partial(gymnasium.make, ID, players=5)] * 2
    envs = SubprocVecEnv(makers, start_method="spawn"), DummyVecEnv(makers)
    try:
        for env in envs:
            assert env.has_attr("action_masks")
            env.seed(0)
            env.reset()
        for _ in range(30):
            spawned, local = map(get_action_masks, envs)
            assert np.array_equal(spawned, local)
            for env in envs:
                env.step(local.argmax(axis=1))
    finally:
        envs[0].close()


def test_a_reset_mask_deals_only_at_its_tables():
    env = gymnasium.make_vec(ID, num_envs=3)
    with pytest.raises(UserError, match=r"Call reset\(\) first"):
        env.reset(options={"reset_mask": [False, True, False]})
    before, _ = env.reset(seed=0)
    after, _ = env.reset(options={"reset_mask": [False, True, False]})
    assert (before != after).any(axis=1).tolist() == [False, True, False]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_gymnasiums_wrappers_see_every_episode(mode):
    native = gymnasium.make_vec(ID, num_envs=8, autoreset_mode=mode)
    env = DictInfoToList(RecordEpisodeStatistics(native))
    env.reset(seed=0)
    for _ in range(30):
        _, rewards, over, _, infos = env.step(native.action_masks().argmax(axis=1))
        assert [info["episode"]["r"] for info in infos if "episode" in info] == list(rewards[over])
        assert [info.get("final_info", info)["winner"] >= 0 for info in infos] == list(over)


def test_seeds_share_no_games_and_tables_keep_theirs_in_any_batch():
    def hands(seed, tables):
        env = gymnasium.make_vec(ID, num_envs=tables, skip="nothing", seat=0)
        dealt = [env.reset(seed=seed)[0], env.reset()[0], env.reset()[0]]
        return np.array([masks_of(observations[:, :52]) for observations in dealt])

    assert len(np.unique([hands(0, 200), hands(1, 200)])) == 2 * 3 * 200
    assert np.array_equal(hands(0, 5), hands(0, 200)[:, :5])


@pytest.mark.parametrize("players", [4, 7])
def test_a_heuristic_among_its_copies_scores_exactly_par(players):
    """Each deal is played once from every seat, so dropping any game would show."""
    tables, wins = 500, 0
    for seat in range(players):
        vector = gymnasium.make_vec(ID, num_envs=tables, players=players, seat=seat)
        sb3 = make_sb3_vec_env(tables, seed=0, players=players, seat=seat)
        for env, observations in ((vector, vector.reset(seed=0)[0]), (sb3, sb3.reset())):
            playing = np.ones(tables, bool)
            while playing.any():
                moves = smarty_moves(observations, env.action_masks())
                observations, rewards, over, *_ = env.step(moves)
                wins += (rewards[playing] == 1).sum()
                playing &= ~over
    assert wins == 2 * tables


def test_a_heuristic_among_its_copies_scores_exactly_par_at_a_single_table():
    env, paid = gymnasium.make(ID, players=7), []
    for seed, seat in np.ndindex(30, 7):
        (observation, info), over = env.reset(seed=seed, options={"seat": seat}), False
        while not over:
            [move] = smarty_moves(observation[None], info["action_mask"][None])
            observation, reward, over, _, info = env.step(move)
        paid.append(reward)
    assert paid.count(1) == 30


def test_sizes_and_seats_are_drawn_evenly():
    _, info = gymnasium.make_vec(ID, num_envs=6000, players=[3, 6]).reset(seed=0)
    for players in (3, 6):
        seats = np.bincount(info["seat"][info["players"] == players])
        assert seats == pytest.approx([3000 / players] * players, rel=0.15)


def test_opponents_are_drawn_by_their_weights():
    often, seldom, never = Counting(), Counting(), Counting()
    first_games(gymnasium.make_vec(ID, num_envs=1000, opponents={often: 3, never: 0, seldom: 1}))
    assert sum(often.batches) / sum(seldom.batches) == pytest.approx(3, rel=0.1)
    assert not never.batches


def test_a_policy_can_be_an_opponent_at_every_table_size():
    env = gymnasium.make_vec(ID, num_envs=40, opponents=untrained_policy(), players=range(3, 8))
    finals = first_games(env)
    assert len(finals) == 40
    assert {info["players"] for info in finals} == {3, 4, 5, 6, 7}
    assert all(info["cards_left"][info["winner"]] == 0 for info in finals)


def test_replaced_opponents_are_let_go_once_their_games_end():
    env, old = make_sb3_vec_env(num_envs=8, seed=0), Counting()
    env.env_method("set_opponents", old)
    env.reset()
    old = weakref.ref(old)
    for _ in range(20):
        env.set_opponents(Counting())
        env.step(env.action_masks().argmax(axis=1))
    gc.collect()
    assert old() is None


@pytest.mark.parametrize("make", [partial(gymnasium.make_vec, ID), make_sb3_vec_env])
def test_wrong_batches_are_refused(make):
    with pytest.raises(UserError, match="num_envs"):
        make(num_envs=0)
    env = make(num_envs=2)
    with pytest.raises(UserError, match=r"Call reset\(\) first"):
        env.step([0, 0])
    env.reset()
    with pytest.raises(UserError, match="each of the 2 tables"):
        env.step([0, 0, 0])
