"""CFR+ (Tammelin, 2014): the seats take turns to update, and later iterations weigh more."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from ..agents.solution import Solution
from ..rules.options import Reward
from ..rules.variants import RulesLike
from ..support.compiled import Doubles, Rows, inlined, kernel
from ..support.errors import UserError
from ..support.limits import ITERATIONS
from ..support.progress import showing_progress, unseen
from .plans import agent_of
from .responses import add_worth, checked_game, respond
from .tree import tree_of

_CHECK_EVERY = 10


def solve(
    players: int = 3,
    *,
    target: float = 1e-4,
    iterations: int = 2000,
    reward: Reward | None = None,
    progress: Callable[[int, float], object] | None = None,
    rules: RulesLike = "contest",
    **rule_options: Any,
) -> Solution:
    """An agent near an equilibrium of a small game, found by CFR+.

    It stops at a NashConv of `target`, or after `iterations`. With three or more players it need
    not converge, so read the agent's `nash_conv`. It plays for first place, unless a `reward` is
    given. `progress` is called with the iterations and the NashConv so far, and stops the work by
    returning true.
    """
    players, chosen = checked_game(players, reward, rules, rule_options)
    iterations = ITERATIONS.count("iterations", iterations)
    if not (isinstance(target, Real) and 0 <= target < math.inf):
        raise UserError(f"target must be a number from 0 up, not {target!r}.")
    with showing_progress(None, "information sets") as advance:
        tree = tree_of(players, chosen, advance, solving=True)
    paid, seats = tree.payoffs(reward), range(tree.players)
    regrets, plan, average, worth = np.zeros((4, tree.sequences))
    plan[seats] = average[seats] = 1
    for seat in seats:
        _follow_regrets(tree.sets, seat, regrets, plan, average, 0.0)
    with showing_progress(iterations, "iterations", instead=progress and unseen) as advance:
        for done in range(1, iterations + 1):
            worth[:] = 0
            for seat in seats:
                add_worth(tree.ends, paid, plan, worth, seat, seat + 1)
                _add_regrets(tree.sets, seat, regrets, worth)
                _follow_regrets(tree.sets, seat, regrets, plan, average, 2 / (done + 1))
            advance(1)
            if done % _CHECK_EVERY == 0 or done == iterations:
                values, best_responses, _ = respond(tree, average, paid)
                reached = float(np.sum(best_responses - values))
                if (progress and progress(done, reached)) or reached <= target:
                    break
    solution = agent_of(average, tree, "solution")
    solution.nash_conv, solution.iterations = reached, done
    return solution


@inlined
def _total(regrets: Doubles, first: int, choices: int) -> float:
    total = 0.0
    for sequence in range(first, first + choices):
        total += regrets[sequence]
    return total


@kernel
def _add_regrets(sets: Rows, seat: int, regrets: Doubles, worth: Doubles) -> None:
    """From the last set back, add what each action would have gained. No regret falls below 0."""
    for i in range(len(sets) - 1, -1, -1):
        if sets[i].seat == seat:
            first, choices = sets[i].first, sets[i].choices
            total, value = _total(regrets, first, choices), 0.0
            for sequence in range(first, first + choices):
                value += worth[sequence] * (regrets[sequence] / total if total else 1 / choices)
            for sequence in range(first, first + choices):
                regrets[sequence] = max(regrets[sequence] + worth[sequence] - value, 0.0)
            worth[sets[i].parent] += value


@kernel
def _follow_regrets(
    sets: Rows, seat: int, regrets: Doubles, plan: Doubles, average: Doubles, weight: float
) -> None:
    """Play each action in proportion to its regret, and move the average `weight` of the way."""
    for i in range(len(sets)):
        if sets[i].seat == seat:
            first, choices = sets[i].first, sets[i].choices
            total = _total(regrets, first, choices)
            for sequence in range(first, first + choices):
                chance = regrets[sequence] / total if total else 1 / choices
                plan[sequence] = plan[sets[i].parent] * chance
                average[sequence] += weight * (plan[sequence] - average[sequence])
