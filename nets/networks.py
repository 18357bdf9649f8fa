"""A network of any kind as a torch module."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from ..rules.cards import ACTIONS
from ..rules.decoding import observed_views
from ..rules.variants import CONTEST, Rules
from ..rules.view_batch import Views
from .features.arms import MEMBERS, NO_ACTION, PADDING, Level, legal_actions
from .graph.blocks import CardSlots
from .kinds.architecture import Architecture, Code, Kind
from .kinds.layers import Table
from .kinds.registry import kind_of

_ONE_MODE_AT_A_TIME = threading.RLock()


class Network(nn.Module):
    """Scores legal actions in two steps, so that training can keep the prepared inputs."""

    def __init__(self, kind: Kind, parts: Mapping[str, nn.Module]) -> None:
        super().__init__()
        self.kind, self.view, self.features = kind, kind.view, kind.features
        for name, part in parts.items():
            self.add_module(name, part)

    @classmethod
    def fresh(cls, kind: Kind) -> "Network":
        """A network with new weights, drawn from torch's generator."""
        kind.check_size()
        layers = kind.layers()
        network = cls(kind, {name: layer.build() for name, layer in layers.items()})
        for name, layer in layers.items():
            if isinstance(layer, Table):
                nn.init.normal_(network.weight(name), std=layer.deviation)
        return network

    def prepare(self, views: Views) -> Tensor:
        """float32[N, features]: the kind's features side by side, on the CPU."""
        parts = [feature.read(views.rows) for feature in self.features]
        inputs = parts[0] if len(parts) == 1 else np.hstack(parts, dtype=np.float32)
        return torch.from_numpy(inputs.astype(np.float32, copy=False))

    def forward(self, inputs: Tensor, actions: Tensor) -> Tensor:
        """float32[N, SLOTS]: the scores of `actions`, with NO_ACTION where they are PADDING."""
        return self.kind.forward(self, inputs, actions)

    def split(self, inputs: Tensor) -> list[Tensor]:
        """Prepared inputs, a feature at a time."""
        widths = [MEMBERS[feature.level] * feature.width for feature in self.features]
        return list(inputs.split(widths, dim=1)) if len(widths) > 1 else [inputs]

    def weight(self, layer: str) -> Tensor:
        """A layer's weight."""
        weight: Tensor = getattr(self, layer).weight
        return weight

    def bias(self, layer: str) -> Tensor:
        """A layer's bias."""
        bias: Tensor = getattr(self, layer).bias
        return bias

    def apply_layer(self, layer: str, x: Tensor) -> Tensor:
        """A layer's output."""
        output: Tensor = getattr(self, layer)(x)
        return output


@dataclass(frozen=True)
class Cards:
    """The M cards in N rows of actions. Scoring only these spares two slots in three."""

    blank: Tensor
    """[N, SLOTS]: 0 for a pass, and NO_ACTION in every other slot."""
    slots: Tensor
    """[M]: where each stands among the flattened actions."""
    positions: Tensor
    """[M, 1]: its row."""
    suits: Tensor
    """[M, 1]: its suit, among all 4N."""
    arms: Tensor
    """[M, 2]: its arms, among all 8N."""

    @classmethod
    def among(cls, actions: Tensor) -> "Cards":
        """The cards among actions [N, SLOTS]."""
        # NumPy takes a fraction of torch's time over so few numbers.
        cards = CardSlots(actions.cpu().numpy())
        arrays = {
            "blank": np.where(cards.passes, np.float32(0), np.float32(NO_ACTION)),
            "slots": cards.slots,
            "positions": cards.owners[Level.POSITION],
            "suits": cards.owners[Level.SUIT],
            "arms": cards.owners[Level.ARM],
        }
        return cls(**{name: torch.from_numpy(a).to(actions.device) for name, a in arrays.items()})

    def in_slots(self, scores: Tensor) -> Tensor:
        """[N, SLOTS]: the cards' scores [M, 1], with 0 for a pass and NO_ACTION for padding."""
        blank = self.blank.to(scores.dtype)
        return blank.flatten().scatter(0, self.slots, scores.flatten()).view_as(blank)


class PlainModule(nn.Module):
    """A network from observations [..., size] to logits [..., 53].

    A network that scores card by card gives -1e9 to the actions that cannot be legal.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> Tensor:
        network, kind = self.network, self.network.kind
        if [feature.name for feature in network.features] == ["observation"]:
            return network.apply_layer("module", observations)
        seen = observations.detach().reshape(-1, observations.shape[-1]).cpu().numpy()
        views = observed_views(seen, None, kind.view, kind.rules, work_out_masks=True)
        device = device_of(network)
        actions = torch.from_numpy(legal_actions(views.rows)).to(device)
        scores = network(network.prepare(views).to(device), actions)
        # Padding goes to a spare column.
        logits: Tensor = scores.new_full((len(scores), ACTIONS + 1), NO_ACTION)
        logits = logits.scatter(1, actions.where(actions != PADDING, ACTIONS), scores)
        return logits[:, :ACTIONS].reshape(*observations.shape[:-1], ACTIONS)


def build_network(
    architecture: Architecture, view: str, code: Code | None = None, rules: Rules = CONTEST
) -> Network:
    """A network with fresh weights. A custom one is built from `code`."""
    return Network.fresh(kind_of(architecture, view, rules, code))


def device_of(module: nn.Module) -> torch.device:
    """Where a module's weights are."""
    return next(chain(module.parameters(), module.buffers()), torch.zeros(0)).device


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Switch off gradients, dropout and the like, and afterwards leave the module as it was."""
    with ExitStack() as stack:
        stack.enter_context(_ONE_MODE_AT_A_TIME)
        training = [part for part in module.modules() if part.training]
        if not training:  # Nothing is to be switched, so other threads need not wait.
            stack.close()
        for part in training:
            part.training = False
            stack.callback(setattr, part, "training", True)
        with torch.no_grad():
            yield
