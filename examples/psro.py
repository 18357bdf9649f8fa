"""Policy-space response oracles (PSRO) on a small deck, with the exact NashConv of every round.

Each round measures the population's line-ups, finds a mixture of it that no member can exploit,
and adds the exact best response to that mixture.

    python examples/psro.py [--rounds 8] [--games 3000] [--out psro/mix.toml]
"""

import argparse

import numpy as np

from sevens.agents import Mixture
from sevens.exact import nash_conv
from sevens.league import payoffs

GAME = {"players": 3, "suits": 2, "ranks": 5, "opening": "all", "passes": 1}


def meta_strategy(table: np.ndarray, steps: int = 5000) -> np.ndarray:
    """The average of regret matching in self-play. `table[i, j, k]` is what i gets with j and k."""
    regrets, total = np.ones(len(table)) * 1e-9, np.zeros(len(table))
    for step in range(steps):
        weights = regrets / regrets.sum()
        gets = table @ weights @ weights
        regrets = np.maximum(regrets + gets - gets @ weights, 1e-12)
        total += step * weights
    return total / total.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--games", type=int, default=3000, help="games for each line-up")
    parser.add_argument("--out", help="a .toml file for the last mixture")
    flags = parser.parse_args()

    population = ["random"]
    for number in range(1, flags.rounds + 1):
        weights = meta_strategy(payoffs(population, flags.games, **GAME).tables[0])
        mixture = Mixture({a: w for a, w in zip(population, weights, strict=True) if w > 1e-3})
        found = nash_conv(mixture, **GAME)
        print(f"Round {number}: NashConv {found.nash_conv:.4f}, mixing {len(mixture.members)}")
        population.append(found.response)
    if flags.out:
        print("Saved", mixture.save(flags.out))


if __name__ == "__main__":
    main()
