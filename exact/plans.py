"""From an agent to its *plan*, and back. A plan is the chance that a seat plays each sequence."""

import numpy as np

from ..agents.agent import Agent
from ..agents.mixture import Mixing
from ..agents.solution import Solution
from ..rules.bits import lowest
from ..rules.game_batch import Games
from ..rules.observations import legal_in
from ..rules.view_batch import Views
from ..support.compiled import Doubles, Floats, Ints, Rows, kernel, take_rows
from ..support.progress import Advance
from .chances import chances_of
from .tree import Tree

_BATCH = 2048


def plan_of(agent: Agent, tree: Tree, advance: Advance) -> Doubles:
    """An agent's plan in every seat. It is asked only where its own play can lead."""
    if isinstance(agent, Mixing):  # It keeps to one member for a game, so their plans add up.
        drawn = zip(agent.members, agent.weights, strict=True)
        return np.asarray(sum(w * plan_of(member, tree, advance) for member, w in drawn if w))
    games = Games.empty(_BATCH)

    def views_at(sets: Rows) -> Views:
        tree.games_at(sets, games)
        return games.views(np.arange(len(sets)))

    plan = np.zeros(tree.sequences)
    plan[: tree.players] = 1
    if not len(tree.sets):
        return plan
    spread = np.linspace(0, len(tree.sets) - 1, min(len(tree.sets), 512)).astype(np.int64)
    chances = chances_of(agent, views_at(take_rows(tree.sets, spread)))
    depth = 0
    while len(reached := _reached(tree.sets, plan, depth)):
        for first in range(0, len(reached), _BATCH):
            views = views_at(sets := take_rows(tree.sets, reached[first : first + _BATCH]))
            _extend(plan, sets, views.rows, chances(views))
            advance(len(sets))
        depth += 1
    return plan


def agent_of(weights: Doubles, tree: Tree, name: str) -> Solution:
    """The agent that takes each action in proportion to its sequence's weight."""
    order = np.argsort(tree.sets["key"])
    return Solution(
        players=tree.players,
        rules=tree.rules,
        _keys=tree.sets["key"][order],
        _chances=_shares(tree.sets, order, weights, int(tree.sets["choices"].max(initial=1))),
        name=name,
    )


@kernel
def _reached(sets: Rows, plan: Doubles, depth: int) -> Ints:
    reached, found = np.empty(len(sets), np.int64), 0
    for i in range(len(sets)):
        if sets[i].depth == depth and plan[sets[i].parent] > 0:
            reached[found] = i
            found += 1
    return reached[:found]


@kernel
def _extend(plan: Doubles, sets: Rows, views: Rows, chances: Floats) -> None:
    """Share each set's parent out among its sequences. Sums are made 1 in double precision."""
    for i in range(len(sets)):
        node, legal, total = sets[i], legal_in(views[i]), 0.0
        for sequence in range(node.first, node.first + node.choices):
            plan[sequence] = chances[i, lowest(legal)]
            total += plan[sequence]
            legal &= legal - 1
        for sequence in range(node.first, node.first + node.choices):
            plan[sequence] *= plan[node.parent] / total


@kernel
def _shares(sets: Rows, order: Ints, weights: Doubles, slots: int) -> Floats:
    shares = np.zeros((len(sets), slots), np.float32)
    for row in range(len(sets)):
        node, total = sets[order[row]], 0.0
        for slot in range(node.choices):
            total += weights[node.first + slot]
        for slot in range(node.choices):
            shares[row, slot] = weights[node.first + slot] / total if total else 1 / node.choices
    return shares
