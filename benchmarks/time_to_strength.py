"""How soon each way of training wins among three smarty, on one thread.

python benchmarks/time_to_strength.py            the recipe `fast` on three seeds, beside OpenSpiel
python benchmarks/time_to_strength.py FILE.png   win rate against time, for four learners

Times are by the clock. They include a run's own evaluations and saving, but neither imports nor
compilation. Both need the `peers` extra and an idle core; the picture takes about three minutes.
"""

import sys
import tempfile
import time
from statistics import mean
from typing import Any

from peers import open_spiel_decisions_per_second

from sevens.league import match
from sevens.train import Settings, train

SEED = 2014
PEER_DECISIONS = 300_000
FAST = Settings.from_toml("fast")

Point = tuple[float, float]


def win_rate(agent: Any, games: int) -> float:
    """Among three smarty, on deals that no training uses."""
    return match([agent, *["smarty"] * 3], games, seed=SEED, threads=1).players[0].win_rate


def our_point(settings: Settings, games: int = 100_000) -> Point:
    """The seconds that a whole run takes, and the win rate of its policy."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        policy = train(settings, folder)
        return time.perf_counter() - started, win_rate(policy, games)


def stock_points(budgets: list[float], envs: int, **settings: Any) -> list[Point]:
    """One run of MaskablePPO, measured as it passes each budget. Measuring stops its clock."""
    import gymnasium
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    env = DummyVecEnv([lambda: gymnasium.make("sevens.envs:Sevens-v1")] * envs)
    model, spent, points = MaskablePPO("MlpPolicy", env, seed=0, device="cpu", **settings), 0.0, []
    for budget in budgets:
        started = time.perf_counter()
        while spent + time.perf_counter() - started < budget:
            model.learn(1, reset_num_timesteps=False)
        spent += time.perf_counter() - started
        points.append((spent, win_rate(model, 20_000)))
    return points


def recipe() -> None:
    our_point(FAST.changed({"steps": 1}), games=4)
    rates, shares = [], []
    for seed in range(3):
        allowed = PEER_DECISIONS / open_spiel_decisions_per_second(1.5)
        seconds, rate = our_point(FAST.changed({"seed": seed}), games=1_000_000)
        print(f"seed {seed}: {rate:.2%} in {seconds:.2f} s; OpenSpiel took {allowed:.2f} s")
        rates.append(rate)
        shares.append(seconds / allowed)
    print(f"mean {mean(rates):.2%}, in {mean(shares):.2f} of OpenSpiel's time")


def picture(file: str) -> None:
    import torch
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter, ScalarFormatter

    torch.set_num_threads(1)
    for settings in (FAST, Settings()):
        our_point(settings.changed({"steps": 1}), games=4)
    # A schedule runs over its whole budget, so each of our points is a run of its own.
    curves = {
        "--config fast": [our_point(FAST.changed({"seconds": s})) for s in (0.1, 0.3, 1, 3, 10)],
        "sevens train": [our_point(Settings(seconds=s)) for s in (0.3, 1, 3, 10, 30)],
        "tuned MaskablePPO": stock_points(
            [1, 3, 10, 30], 64, n_steps=128, batch_size=2048, n_epochs=2
        ),
        "stock MaskablePPO": stock_points([3, 10, 30], 1),
    }
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for label, points in curves.items():
        print(label, *(f"{seconds:.1f} s {rate:.2%};" for seconds, rate in points))
        axes.plot(*zip(*points, strict=True), marker="o", label=label)
    for label, rate, style in [("blocker", win_rate("blocker", 10**6), ":"), ("par", 0.25, "--")]:
        axes.axhline(rate, color="grey", linestyle=style, linewidth=1, label=label)
    axes.set(xscale="log", xlabel="seconds on one thread", ylabel="win rate among three smarty")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    picture(sys.argv[1]) if sys.argv[1:] else recipe()
