"""Seat OpenSpiel's IS-MCTS in a match.

python examples/open_spiel_bot.py [GAMES]
"""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms.ismcts import ISMCTSBot
from open_spiel.python.algorithms.mcts import RandomRolloutEvaluator

from sevens.envs.open_spiel import BotAgent
from sevens.league import match

games = int(sys.argv[1]) if len(sys.argv) > 1 else 100


def is_mcts(game, player, seed):
    """Information-set Monte Carlo tree search, which redeals the hidden cards for each playout."""
    rng = np.random.RandomState(seed)
    bot = ISMCTSBot(game, RandomRolloutEvaluator(1, rng), 1.0, 50, random_state=rng)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.random))
    return bot


print(f"OpenSpiel knows the game as {pyspiel.load_game('sevens(players=4)')}.")
result = match([BotAgent(is_mcts, "is-mcts"), "random", "random", "random"], games)
print(f"IS-MCTS won {result.players[0].win_rate:.1%} of {result.games} games among random players.")
