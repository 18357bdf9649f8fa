"""How fast the champions start and play, beside a heuristic and beside another checkout.

    python benchmarks/policies.py [FOLDER]      needs idle cores

FOLDER holds another checkout under the name `sevens`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from sevens.export.contest.cases import POSITIONS

ROUNDS = 5
GAMES = 20_000

MATCH = """
import sys
from sevens.agents import load
from sevens.league import match
result = match([load(sys.argv[1])] * 4, int(sys.argv[2]), threads=1)
print(result.games / result.seconds)
"""


def python(*arguments: str, folder: str, checkout: str | None = None) -> str:
    """What Python prints, on one thread, with this checkout or another."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    environment |= {"PYTHONPATH": checkout} if checkout else {}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def move_seconds(agent: str, folder: str) -> float:
    """The time of `sevens move`, from the start of its process."""
    started = time.perf_counter()
    python("-m", "sevens", "move", agent, ".", folder=folder)
    return time.perf_counter() - started


def main() -> None:
    checkouts = [None, *(str(Path(name).resolve()) for name in sys.argv[1:2])]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input.txt").write_bytes(POSITIONS[0].text)
        # The first round compiles, and is dropped.
        _, *rounds = (
            [move_seconds(agent, folder) for agent in ("champion", "smarty")]
            for _ in range(ROUNDS + 1)
        )
        champion, smarty = map(median, zip(*rounds, strict=True))
        print(f"sevens move champion: {champion:.2f} s, {champion / smarty:.2f} x smarty")

        for agent in ("champion", "champion-history"):
            arguments = ("-c", MATCH, agent, str(GAMES))
            rounds = [
                [float(python(*arguments, folder=folder, checkout=each)) for each in checkouts]
                for _ in range(ROUNDS)
            ]
            own, *other = map(median, zip(*rounds, strict=True))
            beside = "".join(f", {own / speed:.2f} x the other checkout" for speed in other)
            print(f"four {agent}: {own:,.0f} games/s{beside}")


if __name__ == "__main__":
    main()
