"""Other libraries get through whole games, with no wrapper of the user's."""

import gymnasium
import pytest

from sevens.envs import sevens_v1

pytestmark = [pytest.mark.clients, pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

OPTIONS = [{}, {"players": {3, 4, 5}, "skip": "forced", "rules": "shichinarabe"}]
plain_and_mixed = pytest.mark.parametrize("options", OPTIONS, ids=["plain", "mixed"])


@plain_and_mixed
def test_torchrl_plays_a_pettingzoo_game_that_pays_everyone(options):
    envs, aec = pytest.importorskip("torchrl.envs"), sevens_v1.env(illegal="raise", **options)
    end = envs.PettingZooWrapper(aec, use_mask=True, seed=0).rollout(400)[-1]["next"]
    rewards = [end[agent, "reward"].item() for agent in aec.possible_agents]
    assert end["done"]
    assert (max(rewards), sum(rewards)) == pytest.approx((1, 0), abs=1e-6)


@plain_and_mixed
def test_torchrl_samples_for_every_agent_of_the_parallel_environment(options):
    envs = pytest.importorskip("torchrl.envs")
    parallel = sevens_v1.parallel_env(illegal="raise", **options)
    env = envs.PettingZooWrapper(parallel, use_mask=True, seed=0)
    assert env.rollout(200, break_when_any_done=False)["next", "done"].any()


def test_torchrl_makes_the_gymnasium_environment_by_name():
    envs = pytest.importorskip("torchrl.envs")
    env = envs.GymEnv("Sevens-v1", categorical_action_encoding=True)
    assert env.rollout(40)["next", "done"].any()


@plain_and_mixed
def test_tianshou_collects_games_of_every_seat(options):
    pytest.importorskip("tianshou")
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    env = PettingZooEnv(sevens_v1.env(illegal="raise", **options))
    seats = [Random(action_space=env.action_space) for _ in env.agents]
    everyone = MultiAgentOffPolicyAlgorithm(algorithms=seats, env=env)
    collector = Collector(everyone, DummyVectorEnv([lambda: env]), VectorReplayBuffer(2000, 1))
    collector.reset(gym_reset_kwargs={"seed": 0})
    always_dealt = collector.collect(n_episode=6).returns[:, :3]
    assert len(always_dealt) == 6
    assert 0 < abs(always_dealt).max() <= 1


@plain_and_mixed
def test_minari_records_an_episode_with_its_masks(options, tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gymnasium.make("Sevens-v1", **options), record_infos=True)
    (_, info), over = env.reset(seed=0), False
    while not over:
        _, _, over, _, info = env.step(info["action_mask"].argmax())
    [episode] = env.create_dataset("sevens/test-v0")
    assert episode.infos["action_mask"][:-1].argmax(axis=1).tolist() == episode.actions.tolist()
