"""A network of any kind as a torch module."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..rules.cards import ACTIONS
from ..rules.observations import LAID_BY
from ..rules.variants import CONTEST, Rules
from ..rules.view_batch import Views
from ..support.errors import UserError
from .actions import NO_ACTION
from .features.feature import MEMBERS, RIVALS, Level, by_rival
from .features.observed import Observed
from .graph.in_torch import TorchPass, of_slots
from .graph.outline import outline_of
from .kinds.architecture import Architecture, Code, Kind
from .kinds.layers import Table
from .kinds.registry import kind_of
from .tape.in_torch import tape_scores
from .tape.writing import suits_a_tape


class Network(nn.Module):
    """A module from observations [..., size] to logits [..., 53], in torch's operations alone.

    One that scores card by card gives -1e9 to the actions that cannot be legal. Training takes the
    quicker way of `prepare` and `scores`, which works out only what it needs.
    """

    def __init__(self, kind: Kind, parts: Mapping[str, nn.Module]) -> None:
        super().__init__()
        self.kind, self.features = kind, kind.features
        self.options: dict[str, Any] = {"view": kind.view, "rules": kind.rules}
        """Those of the environment that it was made for."""
        self._names = kind.shapes().keys() | set()
        self._counts_rivals = any(by_rival(feature.level) for feature in self.features)
        if not kind.runs_itself:
            self._outline = outline_of(kind)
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
                nn.init.normal_(network.get_parameter(f"{name}.weight"), std=layer.deviation)
        return network

    def forward(self, observations: Tensor) -> Tensor:
        kind = self.kind
        if kind.runs_itself:
            logits: Tensor = self.get_submodule("module")(observations)
            return logits
        by_card = self._outline.graph.scores.level == Level.CARD
        if not (torch.jit.is_tracing() or torch.compiler.is_compiling()):  # type: ignore[attr-defined,no-untyped-call]
            _check_observations(observations, kind.size, cards=by_card)
        seen = Observed(observations.reshape(-1, kind.size), kind.view, kind.rules)
        read = {feature.name: feature.compute(seen).flatten(1) for feature in self.features}
        logits = TorchPass(self._outline, self.own_weights(), read).logits
        if by_card:
            lowest = max(NO_ACTION, torch.finfo(logits.dtype).min)
            logits = logits.masked_fill(seen.legal == 0, lowest)
        return logits if observations.ndim == 2 else logits.view(*observations.shape[:-1], ACTIONS)

    def prepare(self, views: Views) -> Tensor:
        """float32[N, inputs], on the CPU: the features side by side, as the kernels read them."""
        parts = [feature.read(views.rows) for feature in self.features]
        if self._counts_rivals:
            parts.append(views.rows["players"][:, None] - 1)
        inputs = parts[0] if len(parts) == 1 else np.hstack(parts, dtype=np.float32)
        return torch.from_numpy(inputs.astype(np.float32, copy=False))

    def scores(self, inputs: Tensor, actions: Tensor) -> Tensor:
        """[N, SLOTS]: the scores of `actions` for prepared inputs, and NO_ACTION for PADDING."""
        if self.kind.runs_itself:
            return of_slots(self(inputs.to(next(self.parameters(), inputs).dtype)), actions)
        if suits_a_tape(self.kind):
            own = self.own_weights()
            weights = torch.cat([own[name].flatten() for name in self.kind.shapes()])
            if weights.is_cpu and weights.dtype == torch.float32:
                return tape_scores(self.kind, weights, inputs, actions)
        return self.run(inputs, actions).scores

    def run(self, inputs: Tensor, actions: Tensor) -> TorchPass:
        """The pass behind `scores` for any graph, on any device."""
        read, start = {}, 0
        for feature in self.features:
            stop = start + MEMBERS[feature.level] * feature.width
            read[feature.name], start = inputs[:, start:stop], stop
        rivals = int(inputs[:, -1].max()) if self._counts_rivals and len(inputs) else RIVALS
        return TorchPass(self._outline, self.own_weights(), read, actions, rivals)

    def own_weights(self) -> dict[str, Tensor]:
        """The parameters by name, for a kind with a graph. That knows no others."""
        weights: dict[str, Tensor] = dict(self.named_parameters(remove_duplicate=False))
        if weights.keys() != self._names:
            raise UserError(
                f"A layer of this {self.kind.architecture.kind} network was replaced, and "
                f"{min(weights.keys() ^ self._names)} does not fit it. Put your own layers around "
                "the network, in a module of your own."
            )
        return weights

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *more: Any) -> None:
        """Weights that were stored by an earlier release lie one level down, under `network`."""
        for name in [name for name in state if name.startswith(f"{prefix}network.")]:
            state[prefix + name.removeprefix(f"{prefix}network.")] = state.pop(name)
        super()._load_from_state_dict(state, prefix, *more)


def build_network(
    architecture: Architecture, view: str, code: Code | None = None, rules: Rules = CONTEST
) -> Network:
    """A network with fresh weights. A custom one is built from `code`."""
    return Network.fresh(kind_of(architecture, view, rules, code))


def _check_observations(observations: Tensor, size: int, *, cards: bool) -> None:
    """Values are looked at only on the CPU, since any other device would have to be waited for."""
    if observations.shape[-1:] != (size,):
        raise UserError(
            f"This network takes observations of {size} numbers, not {list(observations.shape)}."
        )
    flags = observations[..., :LAID_BY]
    if cards and observations.is_cpu and not ((flags == 0) | (flags == 1)).all():
        raise UserError(
            "This network reads the cards from an observation, which marks each with 0 or 1. Give "
            "observations as the environment made them: not normalised, stacked or reordered."
        )
