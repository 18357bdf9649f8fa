"""Training in several processes, and stopping them."""
