"""A league and a run as the first release stored them, and probes of how they go on."""

import csv
import shutil

import numpy as np
from pins.common import PINS, SAMPLES, STORED
from pins.play import watched

from sevens.league import league
from sevens.train import resume

FIELD = [
    "smarty",
    "random",
    "champion",
    f"mlp={SAMPLES}/policy-v1/mlp.safetensors",
    f"highest={PINS}/bots/highest.py:highest",
]
ROUND = 160


def stored_league(folder):
    """It plays no game again, and then only those that it lacks."""
    out, found = shutil.copytree(STORED / "league", folder / "league"), {}
    for title, field, games in [
        ("as it was", FIELD, 2 * ROUND),
        ("a round more", FIELD, 3 * ROUND),
        ("a newcomer", [*FIELD, "dummy"], 3 * ROUND),
    ]:
        result = league(field, games, seed=7, out=out)
        rates = {row.agent: row.win_rate for row in result.standings}
        found[title] = {"games": result.games, "new games": result.new_games, "win rates": rates}
    return found


def _rows(run):
    with (run / "progress.csv").open(newline="") as file:
        rows = csv.DictReader(file)
        return [{key: float(cell) for key, cell in row.items() if cell} for row in rows]


def stored_run(folder):
    """It goes on from its step, with its weights and its rows.

    The budget is one step more. The schedule then leaves that update almost no learning rate, so
    the result shows the stored weights, whichever moves are sampled.
    """
    run = shutil.copytree(STORED / "run", folder / "run")
    old, snapshots = _rows(run), {path.name for path in run.glob("snapshots/*")}
    policy = resume(run, steps=int(old[-1]["step"]) + 1)
    rows = _rows(run)
    return {
        "old rows kept": [
            before.items() <= after.items() for before, after in zip(old, rows, strict=False)
        ],
        "games by row": [row["rollout/games"] for row in rows],
        "steps go on": rows[-1]["step"] > old[-1]["step"],
        "snapshots kept": snapshots <= {path.name for path in run.glob("snapshots/*")},
        "top probabilities": np.concatenate(watched(policy.probabilities)).max(axis=1).tolist(),
    }
