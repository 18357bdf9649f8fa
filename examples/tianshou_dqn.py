"""Train Tianshou's DQN among three `random`, then score it in a match.

python examples/tianshou_dqn.py [STEPS]
"""

import sys

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from sevens.agents import Policy
from sevens.league import match

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
TABLES = 64


def make_env():
    """Tianshou looks for the mask under "mask". Cards left are a steadier signal than wins."""
    return gymnasium.make(
        "sevens.envs:Sevens-v1",
        opponents="random",
        reward="cards",
        observation_keys=("obs", "mask"),
    )


np.random.seed(0)
torch.manual_seed(0)
envs = DummyVectorEnv([make_env] * TABLES)
envs.seed(0)
net = Net(state_shape=104, action_shape=53, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=net, action_space=envs.action_space[0], eps_training=0.3)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=1.0,
    n_step_return_horizon=5,
    target_update_freq=200,
)
collector = Collector(dqn, envs, VectorReplayBuffer(steps, TABLES), exploration_noise=True)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=16 * TABLES,
        batch_size=512,
        update_step_num_gradient_steps_per_sample=1 / 128,
        verbose=False,
        show_progress=False,
    )
)

result = match([Policy.from_module(net.model.model), "random", "random", "random"], games=10_000)
print(f"It won {result.players[0].win_rate:.1%} of {result.games:,} games, where par is 25%.")
