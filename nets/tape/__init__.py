"""A graph as steps that a kernel runs for one position at a time, forwards and backwards."""
