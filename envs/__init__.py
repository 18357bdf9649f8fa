"""The envs package."""
