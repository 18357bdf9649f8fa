"""A fast reinforcement-learning gym for the card game Sevens."""
