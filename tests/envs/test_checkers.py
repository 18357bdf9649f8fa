"""The libraries' own checkers, for both views and every table size."""

from functools import partial

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo
from pettingzoo.test.state_test import state_test
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from sevens.envs import sevens_v1

pytestmark = [
    pytest.mark.parametrize("view", ["contest", "history"]),
    pytest.mark.parametrize("players", [3, 4, 5, 6, 7, {3, 5, 7}], ids=str),
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore:An illegal action was replaced"),  # Checkers use no mask.
    pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros"),  # After the end.
    pytest.mark.filterwarnings("ignore:No agents present but not all"),  # At a smaller table.
]


@pytest.mark.parametrize("skip", ["nothing", "forced"])
def test_pettingzoo_checkers_pass(view, players, skip):
    options = {"view": view, "players": players, "skip": skip}
    aec = partial(pettingzoo.make, "aec", "sevens/sevens-v1", **options)
    parallel = partial(pettingzoo.make, "parallel", "sevens/sevens-v1", **options)
    zoo.api_test(aec())
    zoo.seed_test(aec)
    zoo.parallel_api_test(parallel())
    zoo.parallel_seed_test(parallel)
    state_test(aec(), parallel(), num_cycles=30)


def test_pettingzoo_render_checker_passes(view, players):
    zoo.render_test(partial(sevens_v1.env, view=view, players=players))


@pytest.mark.parametrize("check", [check_env, sb3_check_env], ids=["gymnasium", "sb3"])
def test_check_env_passes(view, players, check):
    check(gymnasium.make("sevens.envs:Sevens-v1", view=view, players=players))
