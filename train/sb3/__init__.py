"""Where training meets Stable-Baselines3: its PPO, its callbacks and its zips."""
