"""Train stock MaskablePPO against three `smarty`, then score it on fresh deals.

python examples/maskable_ppo.py [STEPS]
"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from sevens.envs import make_sb3_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
games = 10_000

env = make_sb3_vec_env(num_envs=256, opponents=["smarty"] * 3)
# Games are short and luck is large, so wide batches and few epochs do better than the defaults.
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=32,
    batch_size=2048,
    n_epochs=2,
    learning_rate=lambda left: 5e-3 * left,
    gamma=1.0,
    gae_lambda=0.8,
    seed=0,
)
model.learn(steps)

rewards, _ = evaluate_policy(model, make_sb3_vec_env(seed=1), games, return_episode_rewards=True)
wins = sum(reward > 0 for reward in rewards)
print(f"After {model.num_timesteps:,} steps it won {wins / games:.1%} of {games:,} games.")
