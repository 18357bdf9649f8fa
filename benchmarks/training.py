"""Training speed beside stock MaskablePPO on one thread, with two workers, and memory.

python benchmarks/training.py [SECONDS]      SECONDS a measurement, 15 by default
python benchmarks/training.py memory         a run ten times the default length
python benchmarks/training.py distil         a pupil of `blocker` beside it, among `smarty`
"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from sevens.agents import load
from sevens.league import match
from sevens.train import Settings, Status, distil, train
from sevens.train.settings import DEFAULT_SECONDS

ROUNDS = 3


def stock_speed(seconds: float, envs: int, **settings: Any) -> float:
    """Decisions a second of MaskablePPO over whole updates, after one to warm up."""
    env = DummyVecEnv([lambda: gymnasium.make("sevens.envs:Sevens-v1")] * envs)
    model = MaskablePPO("MlpPolicy", env, seed=0, device="cpu", **settings).learn(1)
    first, started = model.num_timesteps, time.perf_counter()
    while time.perf_counter() - started < seconds:
        model.learn(1, reset_num_timesteps=False)
    return (model.num_timesteps - first) / (time.perf_counter() - started)


def our_speed(seconds: float, workers: int) -> float:
    """Decisions a second at the default settings, with logs, measurements and checkpoints."""
    last: list[Status] = []
    with tempfile.TemporaryDirectory() as folder:
        train(Settings(seconds=seconds, workers=workers), Path(folder), progress=last.append)
    return last[-1].steps / last[-1].seconds


def speeds(seconds: float) -> None:
    """Print the median of each speed, and the ratios."""
    torch.set_num_threads(1)
    # Rounds take turns, so that a busy spell slows the peer as much as it slows Sevens.
    rounds = [
        (
            stock_speed(seconds / 3, 1),
            stock_speed(seconds / 3, 64, n_steps=128, batch_size=2048, n_epochs=2),
            our_speed(seconds, 1),
            our_speed(seconds, 2),
        )
        for _ in range(ROUNDS)
    ]
    default, tuned, one, two = map(median, zip(*rounds, strict=True))
    print(f"stock MaskablePPO  {default:9,.0f} decisions/s")
    print(f"tuned MaskablePPO  {tuned:9,.0f}")
    print(f"sevens train       {one:9,.0f}  {one / default:.1f} x stock, {one / tuned:.1f} x tuned")
    print(f"with two workers   {two:9,.0f}  {two / one:.2f} x one")
    print("two workers to one, by round:", *(f"{two / one:.2f}" for *_, one, two in rounds))


def memory() -> None:
    """Print the peak memory so far at each tenth of a long run."""
    peaks: dict[int, float] = {}

    def note(status: Status) -> None:
        unit = 2**20 if sys.platform == "darwin" else 2**10
        peaks[int(status.spent * 10)] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit

    with tempfile.TemporaryDirectory() as folder:
        train(Settings(seconds=10 * DEFAULT_SECONDS), Path(folder), progress=note)
    print("peak MB by tenths:", *(f"{peak:.0f}" for peak in peaks.values()))


def pupil(steps: int = 1_500_000, games: int = 600_000) -> None:
    """Print the win rates of a pupil and of its teacher, on the same deals."""
    with tempfile.TemporaryDirectory() as folder:
        policy = distil("blocker", Path(folder), steps=steps, eval_opponents=())
    for name, agent in (("pupil", policy), ("blocker", load("blocker"))):
        result = match([agent, *["smarty"] * 3], games, seed=2014).players[0]
        print(f"{name:8} {100 * result.win_rate:.2f} ± {50 * (result.high - result.low):.2f}")


if __name__ == "__main__":
    if sys.argv[1:] == ["memory"]:
        memory()
    elif sys.argv[1:] == ["distil"]:
        pupil()
    else:
        speeds(float(sys.argv[1]) if sys.argv[1:] else 15)
