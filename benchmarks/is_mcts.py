"""OpenSpiel's IS-MCTS beside `search`, at equal time a move and on the same deals.

python benchmarks/is_mcts.py [--games N] [--simulations N] [--among AGENT]

IS-MCTS runs on a game written in Python and `search` on the compiled engine, so this compares
what a user gets from each, not the two algorithms at equal numbers of playouts.
"""

import argparse
import time
from functools import partial
from typing import Any

import numpy as np
from open_spiel.python.algorithms.ismcts import ISMCTSBot
from open_spiel.python.algorithms.mcts import RandomRolloutEvaluator

from sevens.agents import Agent, Views, load
from sevens.envs.open_spiel import BotAgent
from sevens.league import match
from sevens.support.limits import REDEALS

CALIBRATION_GAMES = 12


class Timed(Agent):
    """An agent that keeps count of its moves and of their CPU time."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.name = agent, agent.name
        self.moves, self.seconds = 0, 0.0

    def act(self, views: Views) -> Any:
        start = time.thread_time()
        actions = self.agent.act(views)
        self.seconds += time.thread_time() - start
        self.moves += len(views)
        return actions


def is_mcts(simulations: int, game: Any, player: int, seed: int) -> Any:
    rng = np.random.RandomState(seed)
    bot = ISMCTSBot(game, RandomRolloutEvaluator(1, rng), 1.0, simulations, random_state=rng)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.random))
    return bot


def measure(agent: Agent, among: str, games: int) -> tuple[str, float]:
    """An agent's win rate as text, and its seconds a move."""
    timed = Timed(agent)
    won = match([timed, among, among, among], games, seed=0, threads=1).players[0]
    return f"{won.win_rate:.1%} ({won.low:.1%} to {won.high:.1%})", timed.seconds / timed.moves


def search_taking(seconds: float, among: str) -> Agent:
    """`search` with as many redeals as take that long. It drops hopeless cards, so try twice."""
    redeals = 1000
    for _ in range(2):
        _, taken = measure(load(f"search,redeals={redeals}"), among, CALIBRATION_GAMES)
        redeals = int(np.clip(redeals * seconds / taken, 1, REDEALS.most))
    return load(f"search,redeals={redeals}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--simulations", type=int, default=100)
    parser.add_argument("--among", default="smarty")
    given = parser.parse_args()
    peer = BotAgent(partial(is_mcts, given.simulations), f"IS-MCTS, {given.simulations} playouts")
    for agent in (peer, load("search")):  # Compile before any timing.
        measure(agent, given.among, 4)

    def report(agent: Agent) -> float:
        wins, seconds = measure(agent, given.among, given.games)
        print(f"{agent.name:<28}{1000 * seconds:>7.1f} ms a move   wins {wins}", flush=True)
        return seconds

    report(search_taking(report(peer), given.among))


if __name__ == "__main__":
    main()
