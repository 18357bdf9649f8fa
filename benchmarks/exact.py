"""What exact evaluation costs, beside OpenSpiel. Needs the `peers` extra.

    python benchmarks/exact.py [--largest]

Each row runs in a process of its own, on one thread, after its kernels are compiled. `--largest`
adds a game that needs about 15 GB.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from peers import open_spiel_decisions_per_second

FORCED = {"suits": 2, "ranks": 6}
PASSING = {"opening": "all", "passes": 1}
LARGEST = {"suits": 3, "ranks": 4, "opening": "all", "passes": 2}


def leduc() -> tuple[float, float]:
    """The seconds and GB of OpenSpiel's C++ `nash_conv` for uniform play at three-player Leduc."""
    import pyspiel

    start, game = time.process_time(), pyspiel.load_game("leduc_poker(players=3)")
    pyspiel.nash_conv(game, pyspiel.UniformRandomPolicy(game))
    return time.process_time() - start, peak_gigabytes()


def evaluations(agent: str, options: dict[str, Any]) -> tuple[int, float, float, float]:
    """The information sets, the seconds of a first and a second evaluation, and the GB."""
    from sevens.exact import nash_conv

    nash_conv(agent, suits=2, ranks=4)
    times = [time.process_time()]
    for _ in range(2):
        sets = nash_conv(agent, **options).information_sets
        times.append(time.process_time())
    return sets, times[1] - times[0], times[2] - times[1], peak_gigabytes()


def solving(options: dict[str, Any]) -> tuple[float | None, int, float]:
    """The NashConv that CFR+ reaches, its iterations and its seconds."""
    from sevens.exact import solve

    solve(suits=2, ranks=4, iterations=1)
    start = time.process_time()
    solved = solve(**options)
    return solved.nash_conv, solved.iterations, time.process_time() - start


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def alone(function: Any, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", action="store_true")
    rows = [("random", FORCED), ("blocker", FORCED | PASSING)]
    rows += [("blocker", LARGEST)] * parser.parse_args().largest
    peer, gigabytes = alone(leduc)
    print(f"OpenSpiel, three-player Leduc: {peer:.1f} s, {gigabytes:.1f} GB")
    for agent, options in rows:
        sets, first, second, gigabytes = alone(evaluations, agent, options)
        decisions = first * open_spiel_decisions_per_second(2)
        print(
            f"{agent} on {options}: {sets:,} information sets, {gigabytes:.2f} GB\n"
            f"  first {first:.2f} s: {peer / first:.1f} times Leduc's speed, "
            f"or {decisions / 1e6:.2f} million OpenSpiel decisions\n"
            f"  second {second:.2f} s: {second / first:.2f} of the first"
        )
    for options in (FORCED, PASSING | {"suits": 2, "ranks": 5}):
        reached, iterations, seconds = alone(solving, options)
        print(f"CFR+ on {options}: {reached:.6f} after {iterations} iterations, {seconds:.1f} s")


if __name__ == "__main__":
    main()
