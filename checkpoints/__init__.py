"""The shipped policies, each beside the settings that made it."""
