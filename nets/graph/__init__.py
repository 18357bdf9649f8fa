"""A network as a graph of operations, which plays without torch."""
