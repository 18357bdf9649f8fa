"""The ways to learn that the training loop can run. `algorithm.py` says what one must do."""
