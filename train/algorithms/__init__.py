"""The ways to learn that the training loop can run."""
