"""Whether exported modules make their policies' moves with NumPy alone, and how fast.

    python benchmarks/modules.py [GAMES] [POLICY...]

The policy plays every seat of GAMES games (1,000) at each table size. The module is then asked
about each of those choices, with plain lists, by another Python.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from sevens.agents import Policy, load
from sevens.export import export
from sevens.rules.cards import action_name
from sevens.rules.game_batch import Games
from sevens.rules.variants import most_players
from sevens.support.chance import stream

POLICIES = ("champion-shichinarabe", "champion-history", "champion-reader")

# Given nothing, it tells the names that `choose` needs. Otherwise it answers and times each line.
ASKER = """
import importlib.util, inspect, json, sys, time
sys.path.insert(0, sys.argv[1])
assert not any(map(importlib.util.find_spec, ["sevens", "numba", "torch", "scipy"]))
from policy import choose
print(json.dumps(inspect.getfullargspec(choose).args))
for line in sys.stdin:
    position, started = json.loads(line), time.process_time()
    print(json.dumps([choose(**position), time.process_time() - started]))
"""


def with_numpy_alone(folder: Path, positions: list[dict[str, object]]) -> list[list]:
    """What ASKER prints, in a Python that sees only the standard library, NumPy and `folder`."""
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        if not (folder / part.name).exists():
            (folder / part.name).symlink_to(part)
    ran = subprocess.run(
        [sys.executable, "-I", "-S", "-c", ASKER, folder],
        input="".join(json.dumps(position) + "\n" for position in positions),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return [json.loads(line) for line in ran.stdout.splitlines()]


def compare(policy: Policy, folder: Path, players: int, count: int) -> tuple[int, list[float]]:
    """How many of the policy's choices its module in `folder` misses, and the time of each."""
    [fields] = with_numpy_alone(folder, [])
    games = Games.dealt(stream(0, "modules"), np.arange(count), players, policy.options.rules)
    positions, moves = [], []
    while len(rows := np.flatnonzero(~games.over)):
        views = games.views(rows)
        games.play(rows, actions := policy.act(views))
        choice = views.action_masks().sum(axis=1) > 1
        positions += [{name: getattr(view, name) for name in fields} for view in views[choice]]
        moves += map(action_name, actions[choice])
    answers, seconds = zip(*with_numpy_alone(folder, positions)[1:], strict=True)
    return sum(a != b for a, b in zip(answers, moves, strict=True)), list(seconds)


def main() -> None:
    games = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{'':24}{'players':>8}{'choices':>9}{'differ':>8}{'median, ms':>12}{'99.9%, ms':>11}")
    for name in sys.argv[2:] or POLICIES:
        policy = load(name)
        with tempfile.TemporaryDirectory() as folder:
            export(policy, "module", folder)
            for players in range(3, most_players(policy.options.rules) + 1):
                differing, seconds = compare(policy, Path(folder), players, games)
                median, slow = 1000 * np.quantile(seconds, [0.5, 0.999])
                row = f"{players:8}{len(seconds):9}{differing:8}{median:12.2f}{slow:11.2f}"
                print(f"{name:24}{row}", flush=True)


if __name__ == "__main__":
    main()
