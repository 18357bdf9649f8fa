"""Do the intervals and verdicts keep their promises, and what do shared deals save?

python benchmarks/calibration.py

Real games are played throughout. The truth is a run of 4 million games on other deals.
"""

from collections import Counter

import numpy as np

from sevens.league import compare, league, match

LONG = 4_000_000
OTHER_DEALS = 10**6
HEURISTICS = ["random", "dummy", "smarty", "outermost", "blocker"]
BLOCKER = ["blocker", "smarty", "smarty", "smarty"]


def match_coverage(truth: float) -> None:
    print("match, blocker among smarty: 95% intervals that cover, of 2,000")
    for games in (20, 200, 2000):
        runs = (match(BLOCKER, games, seed=seed).players[0] for seed in range(2000))
        print(f"  {games:>6,} games  {np.mean([p.low <= truth <= p.high for p in runs]):.1%}")


def league_coverage() -> None:
    print("league of the five heuristics: 95% intervals that cover, of 1,000")
    truth = {s.agent: s.rating for s in league(HEURISTICS, LONG, seed=OTHER_DEALS).standings}
    for games in (160, 1600, 16_000):
        rows = [s for seed in range(200) for s in league(HEURISTICS, games, seed=seed).standings]
        print(
            f"  {games:>6,} games  {np.mean([s.low <= truth[s.agent] <= s.high for s in rows]):.1%}"
        )
    runs = (league(["random"] * 10, 7200, seed=seed).standings for seed in range(200))
    parted = np.mean([any(len(s.tied_with) < 9 for s in standings) for standings in runs])
    print(f"leagues of ten equal agents that tell any two apart, of 200: {parted:.1%}")


def compare_errors(gap: float) -> None:
    """The hardest cases: a gap just on the margin, where "equal" is wrong, and almost none."""
    print("compare at an error rate of 5%, among smarty: verdicts of 300")
    for first, second, right in (("blocker", "smarty", "better"), ("random", "dummy", "equal")):
        runs = [compare(first, second, against="smarty", margin=gap, seed=n) for n in range(300)]
        verdicts, games = Counter(r.verdict for r in runs), np.median([r.games for r in runs])
        print(f"  {first} and {second} ({right}): {dict(verdicts)}, median {games:,.0f} games")


def savings() -> None:
    """On fresh deals a win rate p has variance p(1 - p) / games. Ours is read off the interval."""
    print("games that fresh deals need for the same interval, as a multiple of ours")
    lineups = [["blocker"] + ["smarty"] * others for others in (2, 3, 6)]
    for lineup in (*lineups, ["smarty"] + ["random"] * 3):
        result = match(lineup, 100_000)
        one = result.players[0]
        fresh = one.win_rate * (1 - one.win_rate) / result.games
        ratio = fresh / ((one.high - one.low) / 2 / 1.96) ** 2
        print(f"  {lineup[0]} among {len(lineup) - 1} {lineup[1]}: {ratio:.1f}")


def main() -> None:
    truth = match(BLOCKER, LONG, seed=OTHER_DEALS).players[0].win_rate
    match_coverage(truth)
    league_coverage()
    compare_errors(truth - 0.25)
    savings()


if __name__ == "__main__":
    main()
