"""Record `blocker`'s games as a Minari dataset for offline learning, and read it back.

python examples/minari_dataset.py [GAMES]

Minari keeps it in ~/.minari, or in MINARI_DATASETS_PATH, and refuses to replace it.
"""

import sys

import gymnasium
import minari

from sevens.agents import load

games = int(sys.argv[1]) if len(sys.argv) > 1 else 200

expert = load("blocker")
env = minari.DataCollector(gymnasium.make("sevens.envs:Sevens-v1"), record_infos=True)
for game in range(games):
    (observation, info), terminated = env.reset(seed=game), False
    while not terminated:
        action = expert.predict(observation, info["action_mask"])
        observation, reward, terminated, truncated, info = env.step(action)
env.create_dataset(
    "sevens/blocker-v0",
    algorithm_name="blocker",
    description="The blocker heuristic among three smarty. Action masks are in the infos.",
)

dataset = minari.load_dataset("sevens/blocker-v0")
wins = sum(episode.infos["places"][-1, episode.infos["seat"][-1]] == 1 for episode in dataset)
print(f"{dataset.total_steps} steps of {dataset.recover_environment().spec.id} are recorded.")
print(f"blocker won {wins / len(dataset):.1%} of {len(dataset)} games.")
