"""The kinds of network, one to a file."""
