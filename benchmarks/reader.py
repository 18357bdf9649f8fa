"""The reader network: among strangers, its recipe, its speed, and as sleuth's base.

python benchmarks/reader.py [strangers] [recipe] [speed] [sleuth]      minutes each

Win rates are in percent, at four seats. Times are CPU seconds on one thread.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from statistics import mean, median
from typing import Any

import numpy as np
from peers import open_spiel_decisions_per_second, per_second
from search import Timed, points, wins_by_deal

from sevens.agents import Agent, Policy, Views, load
from sevens.league import match
from sevens.train import Settings, train

SEED = 2014
CARDS = np.arange(52)
SUITS, STEPS = CARDS // 13, CARDS % 13 - 6
SAME_SUIT = (SUITS[:, None] == SUITS).astype(np.float32)
# [other, card]: whether the other lies farther out on the card's arm, or on either for a seven.
BEHIND = SAME_SUIT * (abs(STEPS[:, None]) > abs(STEPS)) * (STEPS[:, None] * STEPS >= 0)
HIGHEST_OF_EQUALS = CARDS / 100

# Rules that had no part in training or tuning. Each gives a hand's cards their worth, and lays the
# playable one that is worth most, or the lowest of equals.
STRANGERS: dict[str, Callable[[np.ndarray], Any]] = {
    "longest suit": lambda hand: hand @ SAME_SUIT,
    "shortest suit": lambda hand: -hand @ SAME_SUIT,
    "highest rank": lambda hand: STEPS,
    "nearest the seven": lambda hand: -abs(STEPS),
    "most own cards behind": lambda hand: hand @ BEHIND + HIGHEST_OF_EQUALS,
    "fewest others' cards behind": lambda hand: (hand - 1) @ BEHIND + HIGHEST_OF_EQUALS,
}


class Stranger(Agent):
    def __init__(self, name: str) -> None:
        self.name = name

    def act(self, views: Views) -> np.ndarray:
        worth = STRANGERS[self.name](views.observations()[:, :52])
        return np.where(views.action_masks()[:, :52], worth, -np.inf).argmax(axis=1)


def trained(settings: Settings) -> tuple[Policy, float]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        return train(settings, folder), time.process_time() - start


def strangers(deals: int = 25_000) -> None:
    print("| Among | `champion-reader` | `champion-history` | Gain |\n|---|---|---|---|")
    rows = {
        name: [
            wins_by_deal(load(agent), Stranger(name), deals, SEED)
            for agent in ("champion-reader", "champion-history")
        ]
        for name in STRANGERS
    }
    for name, (ours, its) in (rows | {"the mean": np.mean([*rows.values()], axis=0)}).items():
        print(f"| {name} | {points(ours)} | {points(its)} | {points(ours - its, '+')} |")


def recipe(games: int = 200_000) -> None:
    settings, rates = Settings.from_toml("reader"), []
    trained(settings.changed({"steps": 1}))  # Import and compile before timing.
    for seed in range(3):
        policy, seconds = trained(settings.changed({"seed": seed}))
        decisions = seconds * open_spiel_decisions_per_second(2)
        rates.append(match([policy, *["smarty"] * 3], games, seed=SEED).players[0].win_rate)
        spent = f"{seconds:.0f} s, the time of {decisions / 1e6:.1f} million OpenSpiel decisions"
        print(f"seed {seed}: {100 * rates[-1]:.2f} among smarty, after {spent}", flush=True)
    print(f"mean: {100 * mean(rates):.2f}")


def speed(rounds: int = 3) -> None:
    def games_a_second(name: str, games: int) -> float:
        line_up = [load(name), *["smarty"] * 3]
        return per_second(lambda: match(line_up, games, threads=1).games, 1)

    pairs = [
        (games_a_second("champion-reader", 16_000), games_a_second("sleuth", 80))
        for _ in range(rounds)
    ]
    ours, its = map(median, zip(*pairs, strict=True))
    ratio = median(reader / sleuth for reader, sleuth in pairs)
    print(f"games a second: champion-reader {ours:,.0f}, sleuth {its:.0f}, ratio {ratio:.0f}")


def sleuth(deals: int = 7500) -> None:
    print(
        "| Among `smarty` | It wins | Gain over `champion-reader` | ms a move |\n|---|---|---|---|"
    )
    alone = wins_by_deal(load("champion-reader"), load("smarty"), deals, SEED)
    for name in ("sleuth,base=champion-reader", "sleuth,base=swift"):
        timed = Timed(load(name))
        wins = wins_by_deal(timed, load("smarty"), deals, SEED)
        a_move = 1000 * timed.seconds / timed.moves
        print(
            f"| `{name}` | {points(wins)} | {points(wins - alone, '+')} | {a_move:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (strangers, recipe, speed, sleuth)}
    for name in sys.argv[1:] or parts:
        parts[name]()
