"""What search adds to its base agent, on the same deals, and the time it takes for a move.

    python benchmarks/search.py [--games 24000] [--base champion --among smarty]

Each row is one seat of four, rotated through every seat of each deal, on one thread.
"""

import argparse
import time

import numpy as np

from sevens.agents import Agent, Views, load
from sevens.agents.seating.loop import Seating
from sevens.rules import Rules
from sevens.rules.game_batch import Games
from sevens.support.chance import stream

PLAYERS = 4
ROWS = (("smarty", "smarty"), ("blocker", "smarty"), ("blocker", "blocker"))


class Timed(Agent):
    """An agent, with the CPU time that it spends on its choices."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.moves, self.seconds = agent, 0, 0.0

    def act(self, views: Views) -> np.ndarray:
        start = time.process_time()
        cards = self.agent.act(views)
        self.seconds += time.process_time() - start
        self.moves += len(views)
        return cards


def wins_by_deal(
    agent: Agent, among: Agent, deals: int, seed: int, rules: str = "contest"
) -> np.ndarray:
    """The share of each deal's games that `agent` wins."""
    numbers = np.arange(deals * PLAYERS)
    own_seats = numbers % PLAYERS
    key = stream(seed, "benchmark")
    games = Games.dealt(key, numbers, PLAYERS, Rules.of(rules), deals=numbers // PLAYERS)
    seats = (np.arange(PLAYERS) != own_seats[:, None]).astype(np.int64)
    Seating(games, [agent, among], seats).run()
    return (games.state["winner"] == own_seats).reshape(deals, PLAYERS).mean(axis=1)


def points(by_deal: np.ndarray, sign: str = "") -> str:
    """A mean in percentage points, with its 95% interval over deals."""
    reach = 1.96 * by_deal.std(ddof=1) / np.sqrt(len(by_deal))
    return f"{100 * by_deal.mean():{sign}.2f} ± {100 * reach:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=3000, help="games for each row")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--base", help="measure this base agent only")
    parser.add_argument("--among", default="smarty", help="the opponents of --base")
    flags = parser.parse_args()
    deals = max(flags.games // PLAYERS, 2)

    print("| Base | Among | Base wins % | Search wins % | Gain | ms a move |")
    print("|---|---|---|---|---|---|")
    for base, among in [(flags.base, flags.among)] if flags.base else ROWS:
        search, others = load(f"search,base={base}"), load(among)
        wins_by_deal(search, others, 1, flags.seed)  # Compile before timing.
        timed = Timed(search)
        alone = wins_by_deal(load(base), others, deals, flags.seed)
        searched = wins_by_deal(timed, others, deals, flags.seed)
        print(
            f"| {base} | {among} | {points(alone)} | {points(searched)} "
            f"| {points(searched - alone, '+')} | {1000 * timed.seconds / timed.moves:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
