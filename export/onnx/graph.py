"""A network's graph in ONNX's operators.

A value is [N, members, width]. All the cards of an arm score alike, so the members of the card
level are just twelve: each suit's low arm, seven and high arm.
"""

import math
from collections.abc import Callable

import numpy as np

from ...nets.features.arms import ARMS_OF_CARD, MEMBERS, Level
from ...nets.graph import operations as ops
from ...nets.graph.operations import Graph, Value
from ...nets.graph.recipe import Untraceable
from ...rules.cards import PASS
from .arrays import Array, joined
from .features import FEATURES, Observed

_ARM_PAIRS, _PAIR_OF_CARD = np.unique(ARMS_OF_CARD, axis=0, return_inverse=True)
_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: x.node("Relu"),
    "tanh": lambda x: x.node("Tanh"),
    "sigmoid": lambda x: x.node("Sigmoid"),
    "silu": lambda x: x * x.node("Sigmoid"),
    "elu": lambda x: x.node("Elu"),
    "softplus": lambda x: x.node("Softplus"),
    "gelu": lambda x: x * ((x / math.sqrt(2)).node("Erf") + 1) / 2,
}


def logits_of(graph: Graph, seen: Observed) -> Array:
    """[N, 53]: the score of every action, legal or not."""
    arrays: dict[Value, Array] = {}
    for value in graph.values():
        arrays[value] = _array(value, [arrays[operand] for operand in value.operands], seen)
    if graph.scores.level == Level.POSITION:
        return arrays[graph.scores].take(0, axis=1)
    cards = arrays[graph.scores].take(0).take(_PAIR_OF_CARD.reshape(PASS))
    passing = arrays[graph.pass_score].take(0) if graph.pass_score else cards.take([0]) * 0
    return joined([cards, passing])


def _array(value: Value, operands: list[Array], seen: Observed) -> Array:
    match value, operands:
        case (ops.Read(feature=feature) | ops.Lookup(feature=feature), _) if (
            feature.name not in FEATURES
        ):
            raise Untraceable(f"the feature '{feature.name}'")
        case ops.Read(feature=feature), _:
            return FEATURES[feature.name](seen)
        case ops.Lookup(feature=feature, table=table), _:
            rows = FEATURES[feature.name](seen)
            return rows.array(table).take(rows, axis=0).sum(2)
        case ops.Constant(vector=vector), _:
            return seen.observations.take([[0]]) * 0 + vector
        case ops.Dense(matrix=matrix, bias=bias), [x]:
            return x @ matrix + bias
        case ops.Gather(), [x]:
            return x.take(_belonging(value.operands[0].level, value.level), axis=1).sum(2)
        case ops.Add(), [a, b]:
            return a + b
        case ops.Multiply(), [a, b]:
            return a * b
        case ops.Activate(function=function), [x] if function in _ACTIVATIONS:
            return _ACTIVATIONS[function](x)
        case ops.Normalize(epsilon=epsilon), [x]:
            return x.node("LayerNormalization", np.ones(value.width), epsilon=epsilon)
        case ops.Slice(start=start, stop=stop), [x]:
            return x.take(np.arange(start, stop))
        case ops.Join(), _:
            return joined(operands)
    raise Untraceable(f"the operation {getattr(value, 'function', type(value).__name__)}")


def _belonging(source: Level, target: Level) -> np.ndarray:
    """[members of target, k]: the members of `source` that a `Gather` sums for each."""
    if target == Level.CARD:
        arms = _ARM_PAIRS if source == Level.ARM else _ARM_PAIRS[:, :1]
        return np.asarray(arms * MEMBERS[source] // MEMBERS[Level.ARM])
    every = np.arange(MEMBERS[source]).repeat(max(MEMBERS[target] // MEMBERS[source], 1))
    return every.reshape(MEMBERS[target], -1)
