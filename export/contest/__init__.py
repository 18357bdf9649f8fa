"""The contest's protocol: making one move, and checking a bot."""
