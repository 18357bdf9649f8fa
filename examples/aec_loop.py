"""Play one game through PettingZoo's AEC API, with random legal moves in every seat."""

from sevens.envs import sevens_v1

env = sevens_v1.env(players=4, render_mode="ansi")
env.reset(seed=1)
for seat, agent in enumerate(env.agents):
    env.action_space(agent).seed(seat)

for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} is paid {reward:+.2f}")
        action = None
    else:
        action = env.action_space(agent).sample(observation["action_mask"])
    env.step(action)

print(f"\n{env.render()}")
