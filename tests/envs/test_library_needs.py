"""What other libraries need of an environment, under both presets."""

import json
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo import test as zoo
from pettingzoo.test.state_test import state_test
from specimens import REPOSITORY
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from sevens.envs import make_sb3_vec_env, sevens_v1
from sevens.rules import PASS, Rules, UserError

ID = "sevens.envs:Sevens-v1"
both_presets = pytest.mark.parametrize("rules", ["contest", "shichinarabe"])


def aec_steps(env, games=4, key="action_mask"):
    """(agent, all that `last` gives) at every step, with the lowest action taken."""
    for seed in range(games):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            yield agent, (last := env.last())
            env.step(None if last[2] else last[0][key].argmax())


def parallel_infos(env):
    for seed in range(4):
        observations, infos = env.reset(seed=seed)
        yield from (infos[agent] for agent in env.possible_agents)
        while env.agents:
            mover = env.agents[infos["player_0"]["active_seat"]]
            observations, *_, infos = env.step({mover: observations[mover]["action_mask"].argmax()})
            yield from (infos[agent] for agent in env.possible_agents)


def gymnasium_steps(env):
    """(observation, reward, terminated, info) of a single or a vector environment."""
    observation, info = env.reset(seed=0)
    for _ in range(80):
        yield observation, 0, False, info
        observation, reward, over, _, info = env.step(info["action_mask"].argmax(axis=-1))
        yield observation, reward, over, info
        if over is True:
            observation, info = env.reset()


@pytest.mark.filterwarnings(
    "error",
    "ignore:An illegal action was replaced",  # Checkers use no mask.
    "ignore:Action mask numpy array is all zeros",  # After the end.
    "ignore:No agents present but not all",  # At a smaller table.
)
@both_presets
@pytest.mark.parametrize(
    "options",
    [
        {"skip": "nothing"},
        {"players": (3, 5, 7), "view": "history", "skip": "forced"},
        {"players": 3, "suits": 1, "ranks": 6, "skip": "forced"},
    ],
    ids=["plain", "mixed", "small"],
)
def test_the_libraries_checkers_pass(rules, options):
    aec = partial(pettingzoo.make, "aec", "sevens/sevens-v1", rules=rules, **options)
    parallel = partial(pettingzoo.make, "parallel", "sevens/sevens-v1", rules=rules, **options)
    zoo.api_test(aec())
    zoo.api_test(aec(ask_every_seat=False))
    zoo.seed_test(aec)
    zoo.render_test(aec)
    zoo.parallel_api_test(parallel())
    zoo.parallel_seed_test(parallel)
    state_test(aec(), parallel(), num_cycles=30)
    for keys in (None, ("obs", "mask")):
        check_env(gymnasium.make(ID, rules=rules, observation_keys=keys, **options))
        sb3_check_env(gymnasium.make(ID, rules=rules, observation_keys=keys, **options))


@both_presets
@pytest.mark.parametrize(
    "infos",
    [
        lambda **options: (last[-1] for _, last in aec_steps(sevens_v1.env(**options))),
        lambda **options: parallel_infos(sevens_v1.parallel_env(**options)),
        lambda **options: (s[-1] for s in gymnasium_steps(gymnasium.make(ID, **options))),
        lambda **options: (s[-1] for s in gymnasium_steps(gymnasium.make_vec(ID, 2, **options))),
    ],
    ids=["aec", "parallel", "single", "vector"],
)
def test_every_info_has_the_same_keys_numeric_types_and_shapes(infos, rules):
    def form(info):
        return tuple((k, type(v), np.asarray(v).dtype, np.shape(v)) for k, v in info.items())

    seen = list(infos(rules=rules, players={3, 4, 5}))
    [only] = set(map(form, seen))
    assert all(dtype.kind in "bi" for _, _, dtype, _ in only)
    assert {bool(np.any(info["winner"] >= 0)) for info in seen} == {False, True}


def test_an_agent_that_is_not_dealt_in_can_be_observed_and_looked_up():
    env = sevens_v1.env(players={3, 5})
    env.reset(seed=next(seed for seed in range(9) if env.reset(seed) or len(env.agents) == 3))
    assert list(env.infos) == list(env.rewards) == env.agents
    seen = env.observe("player_4")
    assert seen in env.observation_space("player_4")
    assert not any(part.any() for part in seen.values())
    assert (env.rewards["player_4"], env.terminations["player_4"]) == (0, True)
    assert env.infos["player_4"].keys() == env.infos["player_0"].keys()


def test_copies_that_were_never_reset_deal_and_sample_differently():
    saved, mask = pickle.dumps(sevens_v1.parallel_env()), np.ones(53, np.int8)
    copies = [pickle.loads(saved) for _ in range(8)]
    assert len({env.reset()[0]["player_0"]["observation"].tobytes() for env in copies}) == 8
    samples = {tuple(e.action_space("player_0").sample(mask) for _ in range(9)) for e in copies}
    assert len(samples) == 8


def test_spaces_and_specs_are_the_libraries_own_and_serialise():
    aec, env = sevens_v1.env(), gymnasium.make(ID, players=5, observation_keys=("obs", "mask"))
    spaces = [aec.action_spaces, aec.observation_spaces, env.action_space, env.observation_space]
    assert b"sevens" not in pickle.dumps(spaces)
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert data_equivalence(again.reset(seed=0), env.reset(seed=0), exact=True)
    gymnasium.make_vec(ID, 2, "sync")
    assert json.dumps(gymnasium.make(ID).metadata)


@pytest.mark.parametrize(
    "options",
    [
        {"opponents": {"smarty", "blocker", "a=random", "z=dummy"}, "players": {3, 4}},
        {"opponents": {"smarty": np.float32(2), "random": 1}, "players": range(3, 6)},
        {"opponents": [REPOSITORY / "checkpoints/swift.safetensors"] * 2, "seat": np.int64(1)},
        {"rules": Rules(ranks=9, passes=2), "players": np.array([3, 4])},
    ],
    ids=["sets", "weights", "paths", "rules"],
)
def test_a_stored_spec_makes_an_environment_with_the_same_games(options):
    same_step = partial(gymnasium.make_vec, autoreset_mode=AutoresetMode.SAME_STEP)
    for make, remake in ((gymnasium.make, gymnasium.make), (same_step, gymnasium.make_vec)):
        env = make(ID, **options)
        again = remake(EnvSpec.from_json(env.spec.to_json()))
        ours, theirs = ([step[:3] for step in gymnasium_steps(each)] for each in (env, again))
        assert data_equivalence(ours, theirs, exact=True)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_the_seed_that_gymnasium_reports_deals_the_same_games(make):
    env = make(ID)
    dealt = env.reset()
    assert data_equivalence(dealt, make(ID).reset(seed=env.np_random_seed), exact=True)


@pytest.mark.slow
def test_a_model_with_pettingzoos_spaces_loads_where_sevens_is_not_installed(tmp_path):
    from sb3_contrib import MaskablePPO

    env = gymnasium.make(ID)
    env.action_space = sevens_v1.env().action_space("player_0")
    model = MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1).learn(16)
    model.save(tmp_path / "model.zip")
    script = (
        "import sys, warnings; sys.modules['sevens'] = None; from sb3_contrib import MaskablePPO;"
        "warnings.simplefilter('error'); print(type(MaskablePPO.load('model.zip').action_space))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "gymnasium.spaces.discrete.Discrete" in loaded


@pytest.mark.parametrize("make", [sevens_v1.env, partial(gymnasium.make, ID), make_sb3_vec_env])
def test_an_unknown_keyword_is_also_pythons_own_error(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as raised:
        make(frameskip=1)
    assert isinstance(raised.value, UserError)


@pytest.mark.parametrize(
    "keys",
    [("obs", "mask"), ("observations", "action_mask")],
    ids=["tianshou", "rllib"],
)
def test_observation_keys_put_the_mask_where_a_library_looks(keys):
    for make in (gymnasium.make, partial(gymnasium.make_vec, num_envs=2)):
        env = make(ID, observation_keys=keys)
        for (seen, *_), (plain, *_, info) in zip(
            *map(gymnasium_steps, (env, make(ID))), strict=True
        ):
            assert seen in env.observation_space
            assert data_equivalence(
                seen, dict(zip(keys, (plain, info["action_mask"]), strict=True))
            )
    env = gymnasium.make_vec(ID, 2, observation_keys=keys, autoreset_mode="SameStep")
    *_, over, info = next(step for step in gymnasium_steps(env) if np.any(step[2]))
    assert info["final_obs"][over.argmax()] in env.single_observation_space
    aec = sevens_v1.env(observation_keys=keys)
    assert {tuple(last[0]) for _, last in aec_steps(aec, 1, keys[1])} == {keys}
    assert aec.observe("player_0") in aec.observation_space("player_0")


def test_a_library_that_pays_only_agents_that_acted_pays_every_seat():
    def paid_and_masks(**options):
        env, paid, last_masks = sevens_v1.env(players=7, skip="forced", **options), [], []
        acted = set()
        for agent, (seen, reward, over, *_) in aec_steps(env, 10):
            if over:
                paid.append((reward, agent in acted))
                acted.discard(agent)
            else:
                acted.add(agent)
                last_masks.append(np.flatnonzero(seen["action_mask"]).tolist())
        return paid, last_masks

    (skipped, _), (asked, masks) = paid_and_masks(ask_every_seat=False), paid_and_masks()
    never_asked = [acted for _, acted in skipped].count(False)
    assert masks.count([PASS]) == never_asked > 0
    assert all(acted for _, acted in asked)
    assert sorted(reward for reward, _ in asked) == sorted(reward for reward, _ in skipped)
    assert sum(reward for reward, _ in asked) == pytest.approx(0, abs=1e-5)
