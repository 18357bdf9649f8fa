"""A network with its weights, which are stored arrays until someone asks for the torch module."""

from __future__ import annotations

import copy
import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..rules.options import Options
from ..rules.view_batch import Views
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from .features.arms import NO_ACTION
from .graph.operations import Graph
from .graph.recipe import Untraceable
from .graph.runtime import Runtime
from .kinds.architecture import Kind, Weights
from .kinds.custom import Custom, Traced

if TYPE_CHECKING:
    from torch import nn

    from .networks import Network

# Positions that torch scores at once: few enough that the activations stay in the CPU's cache.
_TORCH_BLOCK = 1024


@dataclass(frozen=True)
class _Frozen:
    """Weights that do not change, and what has been made of them."""

    kind: Kind
    weights: Weights

    @cached_property
    def runtime(self) -> Runtime | None:
        graph = self.kind.graph(self._finite_weights)
        return Runtime(graph) if graph else None

    @cached_property
    def player(self) -> Any:
        return self.kind.player(self._finite_weights)

    @cached_property
    def _finite_weights(self) -> Weights:
        """The scores would not show a NaN: the kernels' ReLU turns it into 0."""
        if not all(np.isfinite(array).all() for array in self.weights.values()):
            raise _not_numbers(self.kind)
        return self.weights

    def __reduce__(self) -> tuple[Any, ...]:
        return _Frozen, (self.kind, self.weights)


class Model:
    """Scores actions. Once there is a torch module, its current weights are the ones that count."""

    def __init__(self, kind: Kind, weights: Weights, network: Network | None = None) -> None:
        self.kind = kind
        self._frozen = _Frozen(kind, weights)
        self._network = network

    @classmethod
    def around(cls, network: Network) -> Model:
        """A model that follows a torch module as it is trained."""
        return cls(network.kind, {}, network)

    @classmethod
    def of_module(cls, module: nn.Module, options: dict[str, Any]) -> tuple[Model, Options]:
        """A model that follows a module from observations to logits, and its options in full."""
        from .networks import Network, PlainModule

        network = module.network if isinstance(module, PlainModule) else module
        if isinstance(network, Network):
            kind = network.kind
            own: dict[str, Any] = {"view": kind.view, "rules": kind.rules}
            full = Options(**own | options)
            if (full.view, full.rules.shows_standing) != (kind.view, kind.rules.shows_standing):
                raise UserError(
                    f"This module was made for the {kind.view} view and the rules '{kind.rules}'. "
                    "Leave out the view and the rules, or make another."
                )
            return cls.around(network), full
        full = Options(**options)
        custom = Custom.of(module, full.view, full.rules)
        return cls.around(Network(custom, {"module": module})), full

    @classmethod
    def stored(cls, kind: Kind, weights: Weights) -> Model:
        """A model with these weights. If they do not fit, ValueError comes before any building."""
        if isinstance(kind, Custom):
            return cls.around(_built(kind, weights))
        shapes = kind.shapes()
        found = {name: each.shape for name, each in weights.items() if each.dtype.kind == "f"}
        if found != shapes or len(weights) != len(shapes):
            raise ValueError("the weights have other names or shapes")
        model = cls(kind, {name: np.array(weights[name], np.float32) for name in shapes})
        model.graph()
        return model

    @property
    def network(self) -> Network:
        """The torch module."""
        if self._network is None:
            self._network = _built(self.kind, self._frozen.weights)
        return self._network

    @property
    def weights(self) -> Weights:
        """The current weights. They may share their memory with the torch module."""
        if self._network is None:
            return self._frozen.weights
        return {name: each.cpu().numpy() for name, each in self._network.state_dict().items()}

    @property
    def player(self) -> Any:
        """`Kind.player` for the current weights."""
        return None if isinstance(self.kind, Custom) else self._current().player

    def graph(self) -> Graph | None:
        """The graph with the current weights, unless the network is a custom one."""
        return self.kind.graph(self.weights)

    def with_weights(self, weights: Weights) -> Model:
        """A model of the same kind with a copy of these weights."""
        if isinstance(self.kind, Custom):
            return Model.around(_loaded(copy.deepcopy(self.network), weights))
        return Model.stored(self.kind, weights)

    def traced(self) -> Model:
        """A custom model as one that needs no code, from what its module computes now.

        It shares the module's weights, but misses any other change, so it is not for keeping.
        Raises `Untraceable` if the module does what the graph cannot.
        """
        if not isinstance(kind := self.kind, Custom):
            return self
        from .graph.tracing import trace
        from .networks import Network

        module = self.network.get_submodule("module")
        architecture = replace(kind.architecture, kind="traced", recipe=trace(module, kind.size))
        model = Model.around(
            Network(Traced(architecture, kind.view, kind.rules), {"module": module})
        )
        try:
            model.graph()
        except ValueError as error:
            raise Untraceable(f"shapes that the graph cannot take ({error})") from error
        return model

    def pinned(self) -> Model:
        """`traced`, if that works and no file of code stands for what the module computes."""
        if isinstance(self.kind, Custom) and self.kind.code is None:
            with suppress(Untraceable):
                return self.traced()
        return self

    def scores(self, views: Views, actions: Ints) -> Floats:
        """float32[N, SLOTS]: the scores of each view's `actions`, and NO_ACTION for padding."""
        runtime = None if isinstance(self.kind, Custom) else self._current().runtime
        if runtime is None:
            return self.torch_scores(views, actions)
        scores = runtime.scores(views.rows, actions)
        if np.isnan(scores).any():
            raise _not_numbers(self.kind)
        return scores

    def torch_scores(self, views: Views, actions: Ints) -> Floats:
        """The same scores, as the torch module gives them."""
        import torch

        from .networks import device_of, evaluating

        network = self._network or _built(self.kind, self.weights)
        scores, device = np.empty(actions.shape, np.float32), device_of(network)
        with evaluating(network):
            for start in range(0, len(views), _TORCH_BLOCK):
                block = slice(start, start + _TORCH_BLOCK)
                inputs = network.prepare(views[block]).to(device)
                scored = network(inputs, torch.from_numpy(actions[block]).to(device))
                scores[block] = scored.cpu().numpy()
        if np.isnan(scores).any():
            raise _not_numbers(self.kind)
        # A legal action never scores below padding, not even with a logit of -inf.
        return np.maximum(scores, NO_ACTION, out=scores)

    def digest(self, heading: str) -> str | None:
        """A digest of a heading, the weights and any code. None if the code cannot be read."""
        digest = hashlib.sha256(heading.encode())
        for array in self.weights.values():
            digest.update(array.tobytes())
        if isinstance(self.kind, Custom):
            if self.kind.digest is None:
                return None
            digest.update(self.kind.digest.encode())
        return digest.hexdigest()

    def _current(self) -> _Frozen:
        if self._network is not None:
            now, before = self.weights, self._frozen.weights
            if not (before and all(np.array_equal(now[name], before[name]) for name in now)):
                copies = {name: np.array(array, np.float32) for name, array in now.items()}
                self._frozen = _Frozen(self.kind, copies)
        return self._frozen


def _not_numbers(kind: Kind) -> UserError:
    return UserError(
        f"{kind.architecture.class_name or 'The network'} gave NaN for a legal action, or has "
        "weights that are not finite. Check its forward and its weights."
    )


def _built(kind: Kind, weights: Weights) -> Network:
    import torch

    from .networks import Network

    with torch.random.fork_rng(devices=[]):  # Fresh weights must not use up the user's draws.
        return _loaded(Network.fresh(kind), weights)


def _loaded(network: Network, weights: Weights) -> Network:
    import torch

    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise ValueError(_first_misfit(network, weights)) from error
    return network.eval()


def _first_misfit(network: Network, weights: Weights) -> str:
    wanted = {name: list(tensor.shape) for name, tensor in network.state_dict().items()}
    given = {name: list(array.shape) for name, array in weights.items()}
    for name in wanted | given:
        if wanted.get(name) != given.get(name):
            return (
                f"{name.removeprefix('module.')} is {given.get(name, 'missing')} in the weights "
                f"and {wanted.get(name, 'missing')} in the module"
            )
    return "torch cannot load them"
