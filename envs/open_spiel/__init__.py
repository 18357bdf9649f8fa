"""Sevens as an OpenSpiel game. Importing this registers `pyspiel.load_game("sevens")`."""

import pyspiel

from .bots import BotAgent
from .game import GAME_TYPE, SevensGame

__all__ = ["BotAgent"]

pyspiel.register_game(GAME_TYPE, SevensGame)
