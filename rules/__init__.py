"""The cards and the rules of Sevens. Importing this package loads neither NumPy nor Numba."""

from ..support.errors import UserError
from .cards import PASS, Card
from .game import Game
from .options import Options
from .records import read_records
from .variants import Rules
from .view import View

__all__ = ["PASS", "Card", "Game", "Options", "Rules", "UserError", "View", "read_records"]
