"""The speed of matches and leagues, and how they scale.

python benchmarks/matches.py        needs the `peers` extra, and idle cores
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import median

from peers import open_spiel_decisions_per_second

from sevens.league import decisions, league, match

MILLION = 1_000_000
ROUNDS = 7
RANDOM = ["random"] * 4
HEURISTICS = ["random", "dummy", "smarty", "outermost", "blocker"]

PEAK_MEMORY = """
import resource, sys, tempfile
from sevens.league import league, match
with tempfile.TemporaryDirectory() as folder:
    if sys.argv[1] == "match":
        result = match(["random"] * 4, int(sys.argv[2]))
    else:
        result = league(["random", "dummy", "smarty", "blocker"], int(sys.argv[2]), out=folder)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(result.seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def seconds(work: Callable[[], object]) -> float:
    """The time of one run, by the clock."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def reported_league(agents: list[str], games: int, threads: int) -> None:
    """A league with all that the command does: storing games, rating and writing reports."""
    with tempfile.TemporaryDirectory() as folder:
        league(agents, games, threads=threads, out=folder)


def scaling() -> None:
    """Each length in a process of its own, whose peak memory is then its own."""
    for kind, millions in product(("match", "league"), (1, 3, 10)):
        command = [sys.executable, "-c", PEAK_MEMORY, kind, str(millions * MILLION)]
        taken, peak = map(float, subprocess.check_output(command).split())
        print(f"{kind} of {millions} million: {taken / millions:.2f} s a million, {peak:.0f} MiB")


def main() -> None:
    match(RANDOM, 4)
    # A child's peak memory starts from its parent's, so this comes before the peer is loaded.
    scaling()
    reported_league(HEURISTICS, 1, 1)
    works = [
        partial(match, RANDOM, MILLION, threads=1),
        partial(match, RANDOM, MILLION, threads=2),
        partial(match, HEURISTICS[1:], MILLION, threads=1),
        *(partial(reported_league, HEURISTICS * copies, MILLION, 1) for copies in (1, 3, 6)),
    ]
    # Rounds take turns, so that a busy spell slows the peer as much as it slows Sevens.
    rounds = [(open_spiel_decisions_per_second(1.0), *map(seconds, works)) for _ in range(ROUNDS)]
    peer, one, two, mixed, five, *larger = map(median, zip(*rounds, strict=True))
    print(f"\nS, OpenSpiel's decisions a second: {peer:,.0f}")
    print(f"four random, 1 thread:  {MILLION / one:>9,.0f} games/s, {MILLION / one / peer:.1f} S")
    print(f"four random, 2 threads: {MILLION / two:>9,.0f} games/s, {one / two:.2f} x one thread")
    print(f"\nA million games on one thread\nmatch of {', '.join(HEURISTICS[1:])}: {mixed:.2f} s")
    print(f"league of 5: {five:.2f} s, {five / mixed:.2f} x that, {five / one:.2f} x four random")
    for agents, taken in zip((15, 30), larger, strict=True):
        print(f"league of {agents}: {taken:.2f} s, {taken / five:.2f} x the league of 5")


def other_work() -> None:
    """Other rules, networks and arrays on one thread, each against the peer in the same round."""
    works: dict[str, tuple[int, Callable[..., object]]] = {
        "four miser, shichinarabe": (MILLION, partial(match, ["miser"] * 4, rules="shichinarabe")),
        "four swift": (MILLION // 2, partial(match, ["swift"] * 4)),
        "four champion-shichinarabe": (
            100_000,
            partial(match, ["champion-shichinarabe"] * 4, rules="shichinarabe"),
        ),
        "four champion": (20_000, partial(match, ["champion"] * 4)),
        "four champion-history": (10_000, partial(match, ["champion-history"] * 4)),
        "decisions of four smarty": (20_000, partial(decisions, ["smarty"] * 4)),
    }
    print()
    for title, (games, work) in works.items():
        work(1)
        run = partial(work, games, threads=1)
        rounds = [(open_spiel_decisions_per_second(0.5), games / seconds(run)) for _ in range(3)]
        peer, rate = map(median, zip(*rounds, strict=True))
        print(f"{title}: {rate:,.0f} games/s, {rate / peer:.2f} S")


if __name__ == "__main__":
    main()
    other_work()
