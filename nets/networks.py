"""The networks that score a view's playable cards."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..rules.bits import ARMS
from ..rules.cards import ACTIONS, PASS
from ..rules.observations import OBSERVATION_SIZES
from ..rules.view_batch import Views
from ..support.errors import UserError, check_choice
from ..support.user_code import describe, import_object
from .features import ARM_FEATURES, ARM_STATES, SEAT_FEATURES, contest_features, history_features
from .row_sums import sum_rows

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
# The score of an empty slot. It is finite, so that 0 x log 0 is 0 in the entropy.
NO_CARD = -1e9
# A seven lies on both arms of its suit. Any other card counts its own arm twice.
_ARMS_OF_CARD = torch.tensor(
    [[2 * suit + (rank > 6), 2 * suit + (rank >= 6)] for suit in range(4) for rank in range(13)]
)


@dataclass(frozen=True)
class Architecture:
    """All that is needed to build a network again, as a policy file stores it."""

    kind: str
    """`symmetric`, `mlp` or `custom`."""
    hidden: tuple[int, ...] = ()
    """An MLP's layer widths, or the symmetric network's one width."""
    activation: str = "relu"
    """An MLP's activation."""
    sided: bool = False
    """Whether the symmetric network tells low arms from high ones, as it must to count pips."""
    class_name: str = ""
    """A custom module's class. It is only ever shown, never imported."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Architecture":
        """The architecture that `dataclasses.asdict` and JSON have stored."""
        return replace(cls(**stored), hidden=tuple(stored["hidden"]))


class Network(nn.Module, ABC):
    """Scores playable cards in two steps, so that training can keep the prepared inputs."""

    def __init__(self, view: str) -> None:
        super().__init__()
        self.view = view

    def prepare(self, views: Views) -> Tensor:
        """float32[N, features]: the network's input, on the CPU."""
        return torch.from_numpy(views.observations(self.view))

    @abstractmethod
    def forward(self, inputs: Tensor, cards: Tensor) -> Tensor:
        """float32[N, 8]: the scores of `cards`, with NO_CARD where they are padded with PASS."""


class Flat(Network):
    """Any module from observations [N, size] to logits [N, 53]: an MLP, or the user's own."""

    def __init__(self, view: str, module: nn.Module) -> None:
        super().__init__(view)
        self.module = module

    def forward(self, inputs: Tensor, cards: Tensor) -> Tensor:
        logits: Tensor = self.module(inputs)
        return logits.gather(1, cards).masked_fill(cards == PASS, NO_CARD)


class Symmetric(Network):
    """A network that treats all suits alike, and both arms of a suit unless it is `sided`.

    Arms are embedded from their states and summed into suits, and suits into a context.
    A playable card is scored from its arm (both arms for a seven), its suit and that context.
    """

    def __init__(self, view: str, width: int, sided: bool) -> None:
        super().__init__(view)
        self.sided = sided
        self.arm = nn.Embedding(ARM_STATES * (1 + sided), width)
        self.suit = nn.Linear(width, width)
        self.context = nn.Linear(width, width)
        self.card_from_context = nn.Linear(width, width, bias=False)
        self.card = nn.Linear(2 * width, width)
        self.head = nn.Linear(width, width)
        self.score = nn.Linear(width, 1, bias=False)
        if view == "history":
            self.arm_from_past = nn.Linear(ARM_FEATURES, width, bias=False)
            self.from_seats = nn.Linear(SEAT_FEATURES, 2 * width, bias=False)
        nn.init.normal_(self.arm.weight, std=0.3)

    def prepare(self, views: Views) -> Tensor:
        features = history_features if self.view == "history" else contest_features
        return torch.from_numpy(features(views.rows))

    def forward(self, inputs: Tensor, cards: Tensor) -> Tensor:
        states = inputs[:, :ARMS].long()
        if self.sided:
            states[:, 1::2] += ARM_STATES
        # Arm a of decision n is arms[places[n, a]].
        arms: Tensor = self.arm.weight
        places = states
        seats_for_context: Tensor | float = 0.0
        if self.view == "history":
            seats, past = inputs[:, ARMS:].split([SEAT_FEATURES, ARMS * ARM_FEATURES], dim=1)
            seats_for_arms, seats_for_context = self.from_seats(seats).chunk(2, dim=1)
            arms = sum_rows(arms, states.view(-1, 1))
            arms = arms.addmm(past.reshape(-1, ARM_FEATURES), self.arm_from_past.weight.T)
            arms = (arms.unflatten(0, (-1, ARMS)) + seats_for_arms[:, None]).relu_().flatten(0, 1)
            places = torch.arange(len(arms), device=arms.device).view(-1, ARMS)
        suits = (self._project(arms, places.view(-1, 2), self.suit.weight) + self.suit.bias).relu_()
        context = (self.context(suits.unflatten(0, (-1, 4)).sum(1)) + seats_for_context).relu_()

        # Only the playable cards are scored: about three of a row's eight slots.
        slots = (cards.flatten() != PASS).nonzero()
        row, card = slots // cards.shape[1], cards.take(slots)
        own = places.take(ARMS * row + _ARMS_OF_CARD.to(card.device)[card[:, 0]])
        from_own, from_suit = self.card.weight.chunk(2, dim=1)
        hidden = torch.addmm(self.card.bias, sum_rows(suits, 4 * row + card // 13), from_suit.T)
        hidden += self._project(arms, own, from_own)
        hidden += sum_rows(self.card_from_context(context), row)
        scores = self.score(self.head(hidden.relu_()).relu_())
        return inputs.new_full(cards.shape, NO_CARD).put_(slots, scores)

    def _project(self, arms: Tensor, pairs: Tensor, weight: Tensor) -> Tensor:
        """A linear map of sums of two arms. It is cheaper to map the few arm states first."""
        if self.view == "history":
            return sum_rows(arms, pairs) @ weight.T
        return sum_rows(arms @ weight.T, pairs)


def build_network(architecture: Architecture, view: str, code: str | None = None) -> Network:
    """A network with fresh weights. A custom one is built from `code`, as `net.py:Class`."""
    check_choice("The network's kind", architecture.kind, ("symmetric", "mlp", "custom"))
    if architecture.kind == "symmetric":
        return Symmetric(view, architecture.hidden[0], architecture.sided)
    if architecture.kind == "custom":
        assert code is not None
        return Flat(view, _custom_module(code, OBSERVATION_SIZES[view]))
    sizes = (OBSERVATION_SIZES[view], *architecture.hidden)
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), ACTIVATIONS[architecture.activation]()]
    return Flat(view, nn.Sequential(*layers, nn.Linear(sizes[-1], ACTIONS)))


def _custom_module(code: str, size: int) -> nn.Module:
    module_class = import_object(code)
    interface = (
        f"It must be a torch module built as Class(observation_size) that maps float32[N, {size}] "
        f"to logits [N, {ACTIONS}]."
    )
    try:
        module: nn.Module = module_class(size)
        with torch.no_grad():
            shape = list(module.eval()(torch.zeros(2, size)).shape)
    except Exception as error:
        file = str(Path(code.rpartition(":")[0]).expanduser().resolve())
        raise UserError(f"{code} failed: {describe(error, file)}. {interface}") from error
    if shape != [2, ACTIONS]:
        raise UserError(f"{code} returned shape {shape} for 2 observations. {interface}")
    return module
