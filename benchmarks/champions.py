"""The shipped policies among other agents at every table size, on deals that training never used.

python benchmarks/champions.py [AGENT...]      all of them by default; about twenty minutes

Each figure is one seat's win rate in percent, with half of its 95% interval.
"""

import sys

from sevens.agents import load
from sevens.league import match

SEED = 2014
HEADLINE_GAMES = 1_000_000
GAMES = 100_000
HEURISTICS = ("random", "dummy", "outermost", "smarty", "blocker")
SIZES = range(3, 8)
HEADLINES = {
    ("smarty", 3),
    ("smarty", 4),
    ("blocker", 4),
    ("champion", 4),
    ("miser", 4),
    ("random", 4),
}
RIVALS = {
    "champion": HEURISTICS,
    "champion-history": (*HEURISTICS, "champion"),
    "champion-reader": (*HEURISTICS, "champion"),
    "swift": HEURISTICS,
    "champion-shichinarabe": (*HEURISTICS, "miser", "search"),
}
SEARCH_GAMES = 300


def cell(agent: str, rival: str, players: int) -> str:
    games = HEADLINE_GAMES if (rival, players) in HEADLINES else GAMES
    games = SEARCH_GAMES if rival == "search" else games
    line_up, rules = [agent] + [rival] * (players - 1), load(agent).options.rules
    result = match(line_up, games, seed=SEED, rules=rules).players[0]
    return f"{100 * result.win_rate:.2f} ± {50 * (result.high - result.low):.2f}"


def main() -> None:
    for agent in sys.argv[1:] or RIVALS:
        print(f"\n| `{agent}` among", *SIZES, sep=" | ", end=" |\n")
        print("|---" * (1 + len(SIZES)) + "|")
        for rival in RIVALS.get(agent, HEURISTICS):
            cells = [cell(agent, rival, players) for players in SIZES]
            print(f"| `{rival}`", *cells, sep=" | ", end=" |\n", flush=True)


if __name__ == "__main__":
    main()
