"""Moved."""

from ..nets.positions import every_turn as every_turn
from ..nets.positions import games_of_every_size as games_of_every_size
