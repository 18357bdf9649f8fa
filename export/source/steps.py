"""A graph written once for every language: its weights, and the steps that score a card.

A step is an assignment in the syntax that C++, C#, Java and Python share. It may call only the
activations and these functions, which are all that a language's template has to supply:

    observation(position)    the hand, then the table, as 104 zeros and ones
    state(position, arm)     `features.arm_state`
    row(LAYER, index)        one row of a layer's weights
    dense(LAYER, vector)     the layer's rows weighted by the vector, plus its last row, the bias
    add(a, b)   multiply(a, b)   join(a, b)   part(a, start, stop)   normalize(a, epsilon)
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...agents.policy import Policy
from ...nets.features.arms import ARM_STATES
from ...nets.features.feature import MEMBERS, Level
from ...nets.graph import operations as ops
from ...nets.graph.operations import Graph, Value
from ...nets.graph.recipe import Untraceable
from ...nets.positions import choices
from ...support.compiled import Floats
from ...support.errors import UserError
from ...support.option_advice import option_set_to

# Each activation of x, in the shared syntax. {m} is the prefix of a mathematical function.
_FORMULAS = {
    "relu": "(x + {abs}(x)) / 2",
    "tanh": "{m}tanh(x)",
    "sigmoid": "(1 + {m}tanh(x / 2)) / 2",
    "silu": "x * (1 + {m}tanh(x / 2)) / 2",
    "elu": "(x + {abs}(x)) / 2 + {m}exp((x - {abs}(x)) / 2) - 1",
    "softplus": "(x + {abs}(x)) / 2 + {m}log(1 + {m}exp(-{abs}(x)))",
    # Only Python has erf. This is formula 7.1.28 of Abramowitz and Stegun, good to 3e-7.
    "gelu": (
        "(x + {abs}(x) - {abs}(x) * {m}pow(1 + {abs}(x) * (0.049867347 + {abs}(x) * "
        "(0.021141006 + {abs}(x) * (0.0032776263 + {abs}(x) * (3.8003575e-05 + {abs}(x) * "
        "(4.8890636e-05 + {abs}(x) * 5.382975e-06))))), -16.0)) / 2"
    ),
}
_SUITS = ("clubs", "diamonds", "hearts", "spades")
# The arms that the steps for a card can speak of: for each, its expression and a note.
_CARD_ARMS = {
    "low": ("card / 13 * 2", "The two arms of the card's suit."),
    "high": ("card / 13 * 2 + 1", ""),
    "a": ("card / 13 * 2 + card % 13 / 7", "Its own arm twice, or both for a seven."),
    "b": ("card / 13 * 2 + (card % 13 + 1) / 7", ""),
}
# Names that the templates use themselves.
_TAKEN = {*_CARD_ARMS, "card", "position", "scores", "best", "state", "row", "part", "join"}
_TAKEN |= {"RANKS", "SUITS", "SEVEN", "TIE", "WEIGHTS", "CARDS", "DIGITS"}
_TAKEN |= {"pool", "used", "fresh", "view"}
_LONGEST_UNNAMED = 60
# Within these, every method of a Java entry stays under 64 KiB, and compilers have the memory.
MOST_WEIGHTS, MOST_CALLS = 10_000_000, 2500

# Which member of its level a value is wanted for: its number, a name in `_CARD_ARMS`, or "card"
# for the card that is being scored and for that card's suit.
Member = int | str


@dataclass(frozen=True)
class Step:
    """`name = expression`."""

    name: str
    expression: str
    note: str = ""
    whole: bool = False
    """Whether the value is a whole number rather than a vector."""


@dataclass(frozen=True)
class Layer:
    """Where a matrix lies among the weights, row after row."""

    name: str
    start: int
    width: int


@dataclass(frozen=True)
class Description:
    """All that a source template needs to know of a network."""

    method: str
    """How it works, for people."""
    matrices: dict[str, Floats]
    position_steps: list[Step]
    """Taken once, from `position`."""
    card_steps: list[Step]
    """Taken for each playable `card`."""
    score: str
    """The expression for that card's score."""
    widest: int
    """The length of the longest vector."""

    @property
    def layers(self) -> list[Layer]:
        """The place of each matrix in `weights`."""
        layers, start = [], 0
        for name, matrix in self.matrices.items():
            layers.append(Layer(name, start, matrix.shape[1]))
            start += matrix.size
        return layers

    @property
    def weights(self) -> Floats:
        """Every matrix, in one array."""
        return np.concatenate([matrix.ravel() for matrix in self.matrices.values()])

    @property
    def needs_math(self) -> bool:
        """Whether an activation calls on the language's mathematics."""
        return any("{m}" in formula for name, formula in _FORMULAS.items() if self.calls(name))

    def calls(self, function: str = r"\w+") -> int:
        """How often the steps call this function of the template, or any."""
        expressions = [step.expression for step in self.position_steps + self.card_steps]
        return len(re.findall(rf"\b{function}\(", " ".join([*expressions, self.score])))

    def activations(self, math: str, abs: str = "") -> list[tuple[str, str]]:
        """The name and the formula of each activation that is called. `math` is a prefix."""
        return [
            (name, formula.format(m=math, abs=abs or f"{math}abs"))
            for name, formula in _FORMULAS.items()
            if self.calls(name)
        ]


def describe(policy: Policy) -> Description:
    """The description of a policy that reads only the hand and the table."""
    # An entry never passes by choice.
    network = written_by(policy, lambda graph: Writer(Graph(graph.method, graph.scores)))
    if len(network.weights) > MOST_WEIGHTS or network.calls() > MOST_CALLS:
        raise UserError(
            f"{policy.name} has {len(network.weights):,} weights and {network.calls():,} "
            f"operations, and an entry holds {MOST_WEIGHTS:,} and {MOST_CALLS:,}. Use "
            f"{option_set_to('lang', 'module')}."
        )
    return network


def written_by(policy: Policy, writer: "Callable[[Graph], Writer]") -> Description:
    """What a writer makes of a policy's graph."""
    if not np.isfinite(policy.model.logits(choices(policy.options.rules))).all():
        raise UserError(f"{policy.name} gives scores that are not finite. Train it again.")
    try:
        return writer(policy.model.graph()).description()
    except Untraceable as error:
        raise UserError(
            f"The network of {policy.name} uses {error}, which cannot be written as source. Use "
            f"{option_set_to('lang', 'onnx')}, or only linear layers, activations, layer norm "
            "and sums."
        ) from error


class Writer:
    """Turns values into expressions, and gives steps of their own to those that deserve a name."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._values = graph, graph.values()
        self._uses = Counter(operand for value in self._values for operand in value.operands)
        self._names = set(_TAKEN)
        self._layers: dict[Value, str] = {}
        self._matrices: dict[str, Floats] = {}
        self._written: dict[tuple[Value, Member], str] = {}
        self._position_steps: list[Step] = []
        self._card_steps: list[Step] = []

    def description(self) -> Description:
        """The steps of the whole graph."""
        for value in self._values:  # In this order, a deep network needs no deep recursion.
            if value.level == Level.POSITION:
                self._expression(value, 0)
        scores = self._graph.scores
        if scores.level == Level.CARD:
            score = f"{self._expression(scores, 'card')}[0]"
        else:
            score = f"{self._expression(scores, 0)}[card]"
        words = re.findall(r"\w+", " ".join([score, *(s.expression for s in self._card_steps)]))
        arms = [
            Step(name, expression, note, whole=True)
            for name, (expression, note) in _CARD_ARMS.items()
            if name in words
        ]
        return self._ending_in(score, *arms)

    def _ending_in(self, score: str, *arms: Step) -> Description:
        return Description(
            method=self._graph.method,
            matrices=self._matrices,
            position_steps=self._position_steps,
            card_steps=[*arms, *self._card_steps],
            score=score,
            widest=max(value.width for value in self._values),
        )

    def _expression(self, value: Value, member: Member) -> str:
        if (value, member) not in self._written:
            text = self._operation(value, member)
            deserving = value.label or self._uses[value] > 1 or len(text) > _LONGEST_UNNAMED
            simple = isinstance(value, ops.Lookup | ops.Constant) or text.isidentifier()
            self._written[value, member] = (
                self._named(text, value, member) if deserving and not simple else text
            )
        return self._written[value, member]

    def _operation(self, value: Value, member: Member) -> str:
        if isinstance(value, ops.Gather):
            return self._gathered(value, member)
        operands = ", ".join(self._expression(operand, member) for operand in value.operands)
        match value:
            case ops.Read(feature=feature) if feature.name == "observation":
                return "observation(position)"
            case ops.Lookup(feature=feature) if feature.name in ("arm state", "sided arm state"):
                index = f"state(position, {member})"
                if feature.limit > ARM_STATES:
                    index += f" + {member} % 2 * {ARM_STATES}"
                return f"row({self._layer(value, value.name, value.table)}, {index})"
            case ops.Read(feature=feature) | ops.Lookup(feature=feature):
                raise Untraceable(f"the feature '{feature.name}'")
            case ops.Constant():
                return f"row({self._layer(value, value.name, value.vector[None])}, 0)"
            case ops.Dense():
                matrix = np.vstack([value.matrix, value.bias])
                return f"dense({self._layer(value, value.name, matrix)}, {operands})"
            case ops.Add() | ops.Multiply() | ops.Join():
                return f"{type(value).__name__.lower()}({operands})"
            case ops.Activate(function=function) if function in _FORMULAS:
                return f"{function}({operands})"
            case ops.Normalize():
                return f"normalize({operands}, {value.epsilon!r})"
            case ops.Slice():
                return f"part({operands}, {value.start}, {value.stop})"
        raise Untraceable(f"the operation {getattr(value, 'function', type(value).__name__)}")

    def _gathered(self, value: Value, member: Member) -> str:
        [source] = value.operands
        total, *terms = (self._expression(source, each) for each in _belonging(value, member))
        for term in terms:
            if len(total) > _LONGEST_UNNAMED:
                total = self._named(total, value, member, label="sum")
            total = f"add({total}, {term})"
        return total

    def _named(self, text: str, value: Value, member: Member, label: str = "") -> str:
        label = label or value.label or "value"
        if isinstance(member, int) and value.level != Level.POSITION:
            label += f"_{_SUITS[member] if value.level == Level.SUIT else member}"
        steps = self._position_steps if isinstance(member, int) else self._card_steps
        steps.append(Step(self._unused(label), text))
        return steps[-1].name

    def _layer(self, value: Value, name: str, matrix: Floats) -> str:
        if value not in self._layers:
            self._layers[value] = self._unused(name.upper())
            self._matrices[self._layers[value]] = matrix
        return self._layers[value]

    def _unused(self, name: str) -> str:
        numbered = (f"{name}_{n}" for n in range(2, len(self._names) + 3))
        free = next(each for each in (name, *numbered) if each not in self._names)
        self._names.add(free)
        return free


def _belonging(gather: Value, member: Member) -> list[Member]:
    """The members of its operand's level that a `Gather` sums for one of its own."""
    source, target = gather.operands[0].level, gather.level
    if source == Level.POSITION:
        return [0]
    if isinstance(member, str):
        if source == Level.SUIT:
            return ["card"]
        return ["a", "b"] if target == Level.CARD else ["low", "high"]
    if source < target:
        return [member // 2]
    each = MEMBERS[source] // MEMBERS[target]
    return list(range(member * each, (member + 1) * each))
