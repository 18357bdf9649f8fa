"""What sleuth wins at four seats, beside a trained policy on the same deals, and its time a move.

python benchmarks/sleuth.py [--games 30000] [ROW...]      several minutes a row, on one thread
"""

import argparse

import numpy as np
from search import PLAYERS, Timed, points, wins_by_deal

from sevens.agents import Agent, Views, load

# The agent, its opponents, the policy that it is compared with, and the rules.
ROWS = [
    ("sleuth", "smarty", "champion-history", "contest"),
    ("sleuth", "blocker", "champion-history", "contest"),
    ("sleuth", "champion", "champion-history", "contest"),
    ("sleuth,model=smarty", "smarty", "champion-history", "contest"),
    ("sleuth", "longest suit", "champion-history", "contest"),
    ("sleuth", "random", "swift", "contest"),
    ("sleuth", "miser", "champion-shichinarabe", "shichinarabe"),
]


class LongestSuit(Agent):
    """A rule that no shipped agent has met: lay the lowest card of the suit held most."""

    def act(self, views: Views) -> np.ndarray:
        held = views.observations()[:, :52].reshape(-1, 4, 13).sum(axis=2).repeat(13, axis=1)
        return (held * views.action_masks()[:, :52]).argmax(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=int, nargs="*", default=range(len(ROWS)), help="from 0")
    parser.add_argument("--games", type=int, default=30_000, help="games for each row")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    deals = max(flags.games // PLAYERS, 2)

    print("| Agent | Among | Wins % | Beside | Its wins % | Gain | ms a move |")
    print("|---|---|---|---|---|---|---|")
    for name, among, beside, rules in (ROWS[row] for row in flags.rows):
        sleuth, others = load(name), LongestSuit() if among == "longest suit" else load(among)
        wins_by_deal(sleuth, others, 1, 0, rules)  # Compile before timing.
        timed = Timed(sleuth)
        ours, its = (
            wins_by_deal(each, others, deals, flags.seed, rules) for each in (timed, load(beside))
        )
        print(
            f"| {name} | {among} | {points(ours)} | {beside} | {points(its)} "
            f"| {points(ours - its, '+')} | {1000 * timed.seconds / timed.moves:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
