"""`sevens solve`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..support.errors import UserError
from ..support.outputs import locked
from ..support.writing import reserved_path
from ..train.parallel.stopping import stop_requests
from .flags import NO_RULE_FLAGS, Json, RuleFlags
from .output import print_json


def command(
    *,
    players: int = 3,
    out: Path | None = None,
    target: float = 1e-4,
    iterations: int = 2000,
    reward: str | None = None,
    rule_flags: RuleFlags = NO_RULE_FLAGS,
    json: Json = False,
) -> None:
    """Find an agent near an equilibrium of a small deck, by CFR+, and say how near it came.

    Ctrl-C stops it, and saves what it has reached.

    Parameters
    ----------
    players
        The table size.
    out
        The agent's new file; by default the next free runs/solution.safetensors.
    target
        The NashConv at which to stop.
    iterations
        The most iterations to make.
    reward
        win, cards, pips, places or file.py:name. By default it plays for first place.
    """
    from ..exact import solve
    from ..train.resolving import reward_function

    rules = rule_flags.chosen()
    with _claimed(out) as out, _watching() as watch:
        solution = solve(
            players,
            target=target,
            iterations=iterations,
            reward=reward and reward_function(reward),
            progress=watch,
            rules=rules,
        )
        solution.save(out)
    reached = solution.nash_conv or 0.0
    if json:
        print_json({"nash_conv": reached, "iterations": solution.iterations, "out": str(out)})
        return
    short = "" if reached <= target else f", which is short of the target, {target:g}"
    print(f"After {solution.iterations:,} iterations its NashConv is {reached:.3g}{short}.")
    print(f"Saved as {out}.")


@contextmanager
def _claimed(out: Path | None) -> Iterator[Path]:
    """A new file's path, which no other command takes meanwhile."""
    from ..agents.solution import check_solution_path

    if out is None:
        out = reserved_path(Path("runs/solution.safetensors"))
    check_solution_path(out)
    if out.is_file() and out.stat().st_size:
        raise UserError(f"{out} exists, and holds a solution. Choose another --out.")
    try:
        with locked(out, "solving"):
            yield out
    finally:
        if out.is_file() and not out.stat().st_size:
            out.unlink()


@contextmanager
def _watching() -> Iterator[Callable[[int, float], bool]]:
    """Yield the function that shows progress, and says stop after a Ctrl-C."""
    shown = time.monotonic()

    def watch(iterations: int, nash_conv: float) -> bool:
        nonlocal shown
        if time.monotonic() > shown + 1 + iterations / 1000:
            shown = time.monotonic()
            print(f"{iterations:,} iterations: NashConv {nash_conv:.3g}", file=sys.stderr)
        return stop_requested()

    with stop_requests(grace=60) as stop_requested:  # Ten iterations of a large game take long.
        yield watch
