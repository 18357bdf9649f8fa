"""What knows nothing of cards: errors, files, locks, limits, chance and Numba's plumbing."""
