"""Who sits where, and the loop that plays their games."""
