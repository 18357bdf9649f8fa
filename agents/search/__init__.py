"""Agents that play each action out on redeals of the hidden cards."""
