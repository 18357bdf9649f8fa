"""What networks read from a view."""
