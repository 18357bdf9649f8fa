"""The viewer package."""
