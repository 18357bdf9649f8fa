"""How near an equilibrium PPO comes with each network, beside CFR+.

    python benchmarks/equilibrium.py [--steps 1000000] [--picture docs/equilibrium.png]

Three players, two suits of six, forced play. PPO plays itself, sees the history and samples.
"""

import argparse
import tempfile
import time
from pathlib import Path

from sevens.exact import nash_conv, solve
from sevens.train import Settings, train
from sevens.train.runs.folder import RunFolder
from sevens.train.runs.rows import series

GAME = {"players": 3, "suits": 2, "ranks": 6}
NETWORKS = {"symmetric": {}, "mlp": {"width": 128}, "reader": {}}

Points = list[list[float]]


def ppo(network: str, steps: int, out: Path) -> Points:
    """The CPU seconds and the NashConv at each evaluation."""
    chosen = GAME | NETWORKS[network] | {"network": network, "view": "history", "steps": steps}
    policy = train(
        Settings(opponents="self", sample=True, exact=True, eval_games=30, **chosen), out
    )
    points = series(RunFolder(out).read_log(), "time/cpu_seconds", "nash_conv")
    policy.sample = False
    greedy, (seconds, sampled) = nash_conv(policy, **GAME).nash_conv, points[-1]
    print(f"{network}: {sampled:.4f} sampling and {greedy:.4f} greedy, in {seconds:.0f} CPU s")
    return points


def cfr() -> Points:
    """The same, every ten iterations."""
    solve(**GAME, iterations=1)
    points, start = Points(), time.process_time()
    solved = solve(
        **GAME,
        target=0,
        iterations=1000,
        progress=lambda _, reached: points.append([time.process_time() - start, reached]),
    )
    solved.sample = False
    greedy, (seconds, sampled) = nash_conv(solved, **GAME).nash_conv, points[-1]
    print(f"CFR+: {sampled:.6f} sampling and {greedy:.4f} greedy, in {seconds:.0f} CPU s")
    return points


def draw(curves: dict[str, Points], file: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, points in curves.items():
        axes.plot(*zip(*points, strict=True), label=label)
    for name, style in (("random", "--"), ("smarty", ":")):
        level = nash_conv(name, **GAME).nash_conv
        axes.axhline(level, color="grey", linestyle=style, linewidth=1, label=name)
    axes.set(yscale="log", xlabel="CPU seconds on one thread", ylabel="exact NashConv")
    axes.set(xlim=(0, None), title="Three players, two suits of six, forced play")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--picture")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        curves = {f"PPO, {name}": ppo(name, flags.steps, Path(folder, name)) for name in NETWORKS}
    curves["CFR+"] = cfr()
    if flags.picture:
        draw(curves, flags.picture)


if __name__ == "__main__":
    main()
