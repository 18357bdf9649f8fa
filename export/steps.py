"""A network described once for every language: its weights, and the steps that score a card.

A step is an assignment in the syntax that C++, C#, Java and Python share. It may call only these
functions, which are all that a language's runtime has to supply:

    observation(position)    the hand, then the table, as 104 zeros and ones
    state(position, arm)     `features.arm_state`
    row(LAYER, index)        one row of a layer's weights
    dense(LAYER, vector)     the layer's rows weighted by the vector, plus its last row, the bias
    add(a, b)   relu(a)   tanh(a)
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ..agents.policy import Policy
from ..nets.features import ARM_STATES
from ..nets.networks import Symmetric
from ..support.compiled import Floats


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
    matrices: dict[str, Tensor]
    position_steps: list[Step]
    """Taken once, from `position`."""
    card_steps: list[Step]
    """Taken for each playable `card`."""
    score: str
    """The expression for that card's score."""

    @property
    def layers(self) -> list[Layer]:
        """The place of each matrix in `weights`."""
        layers, start = [], 0
        for name, matrix in self.matrices.items():
            layers.append(Layer(name, start, matrix.shape[1]))
            start += matrix.numel()
        return layers

    @property
    def weights(self) -> Floats:
        """Every matrix, in one array."""
        return np.concatenate([m.detach().cpu().numpy().ravel() for m in self.matrices.values()])

    def calls(self, function: str) -> bool:
        """Whether any step needs this function of the runtime."""
        steps = self.position_steps + self.card_steps
        return any(f"{function}(" in step.expression for step in steps)


def describe(policy: Policy) -> Description:
    """The description of a contest-view policy with a built-in network."""
    if isinstance(policy.network, Symmetric):
        return _symmetric(policy.network)
    linears = [module for module in policy.network.modules() if isinstance(module, nn.Linear)]
    return _mlp(linears, policy.architecture.activation)


def _mlp(linears: list[nn.Linear], activation: str) -> Description:
    matrices = {f"LAYER_{n}": _matrix(each.weight, each.bias) for n, each in enumerate(linears, 1)}
    steps = [Step("cards", "observation(position)")]
    for n in range(1, len(linears)):
        steps.append(Step(f"hidden{n}", f"{activation}(dense(LAYER_{n}, {steps[-1].name}))"))
    steps.append(Step("logits", f"dense(LAYER_{len(linears)}, {steps[-1].name})"))
    widths = ", ".join(str(size) for size in (104, *(each.out_features for each in linears)))
    method = (
        f"The network is a multilayer perceptron with {activation} activations and layers of "
        f"{widths} units. It reads the hand and the table, and gives every card a score."
    )
    return Description(method, matrices, steps, [], "logits[card]")


def _symmetric(network: Symmetric) -> Description:
    def arm(index: int | str) -> str:
        offset = index % 2 * ARM_STATES if isinstance(index, int) else f"{index} % 2 * {ARM_STATES}"
        side = f" + {offset}" if network.sided and offset else ""
        return f"row(ARMS, state(position, {index}){side})"

    def suit(arms: str) -> str:
        return f"relu(dense(ARMS_TO_SUIT, {arms}))"

    from_arms, from_suit = network.card.weight.chunk(2, dim=1)
    matrices = {
        "ARMS": network.arm.weight,
        "ARMS_TO_SUIT": _matrix(network.suit.weight, network.suit.bias),
        "SUITS_TO_CONTEXT": _matrix(network.context.weight, network.context.bias),
        "CONTEXT_TO_CARD": _matrix(network.card_from_context.weight),
        "ARMS_TO_CARD": _matrix(from_arms, network.card.bias),
        "SUIT_TO_CARD": _matrix(from_suit),
        "CARD_TO_HEAD": _matrix(network.head.weight, network.head.bias),
        "HEAD_TO_SCORE": _matrix(network.score.weight),
    }
    names = ("clubs", "diamonds", "hearts", "spades")
    position_steps = [
        *(Step(name, f"add({arm(2 * n)}, {arm(2 * n + 1)})") for n, name in enumerate(names)),
        Step("sum1", suit("clubs"), "Each suit comes from its two arms. Sum the suits."),
        Step("sum2", f"add(sum1, {suit('diamonds')})"),
        Step("sum3", f"add(sum2, {suit('hearts')})"),
        Step("sum4", f"add(sum3, {suit('spades')})"),
        Step("context", "relu(dense(SUITS_TO_CONTEXT, sum4))"),
        Step("shared", "dense(CONTEXT_TO_CARD, context)"),
    ]
    card_steps = [
        Step("low", "card / 13 * 2", "The two arms of the card's suit.", whole=True),
        Step("high", "low + 1", whole=True),
        Step("arms", f"add({arm('low')}, {arm('high')})"),
        Step("suit", suit("arms")),
        Step("a", "low + card % 13 / 7", "Its own arm twice, or both for a seven.", whole=True),
        Step("b", "low + (card % 13 + 1) / 7", whole=True),
        Step("own", f"add({arm('a')}, {arm('b')})"),
        Step("nearby", "add(dense(ARMS_TO_CARD, own), dense(SUIT_TO_CARD, suit))"),
        Step("head", "relu(dense(CARD_TO_HEAD, relu(add(nearby, shared))))"),
    ]
    method = (
        "The network treats all suits alike. An arm is one side of a suit: 6 down to ace, or 8 up "
        f"to king. Each of the eight arms becomes {network.arm.embedding_dim} numbers, looked up "
        "by how far it is laid and which of its other cards are in the hand. Arms are summed into "
        "suits, and suits into a context. A card is scored from its arm, its suit and that context."
    )
    score = "dense(HEAD_TO_SCORE, head)[0]"
    return Description(method, matrices, position_steps, card_steps, score)


def _matrix(weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """A linear layer as `dense` takes it: a row for each input, then the bias."""
    return torch.vstack([weight.T, weight.new_zeros(len(weight)) if bias is None else bias])
