"""A network with its weights, which are stored arrays until someone asks for the torch module."""

from __future__ import annotations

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
from .actions import NO_ACTION, action_slots, by_action
from .graph.operations import Graph
from .graph.recipe import FOLDED, Untraceable
from .graph.runtime import Runtime
from .kinds.architecture import Kind, Weights
from .kinds.custom import Custom, Traced
from .positions import agree
from .tape.writing import TapePlayer, suits_a_tape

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
    def graph(self) -> Graph:
        # The scores would not show a NaN: the kernels' ReLU turns it into 0.
        if not all(np.isfinite(self.weights[name]).all() for name in self.kind.shapes()):
            raise _not_numbers(self.kind)
        graph = self.kind.graph(self.weights)
        assert graph is not None
        return graph

    @cached_property
    def runtime(self) -> Runtime | TapePlayer:
        graph = self.graph
        return TapePlayer(self.kind, self.weights) if suits_a_tape(self.kind) else Runtime(graph)

    @cached_property
    def player(self) -> Any:
        return self.graph and self.kind.player(self.weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Frozen, (self.kind, self.weights)


class Model:
    """Scores actions. Once there is a torch module, its current weights are the ones that count."""

    def __init__(self, kind: Kind, weights: Weights, network: Network | None = None) -> None:
        self.kind = kind
        self._is_custom = isinstance(kind, Custom)
        self._frozen = _Frozen(kind, weights)
        self._network = network

    @classmethod
    def around(cls, network: Network) -> Model:
        """A model that follows a torch module as it is trained."""
        return cls(network.kind, {}, network)

    @classmethod
    def of_module(cls, module: nn.Module, options: dict[str, Any]) -> tuple[Model, Options]:
        """A model that follows a module from observations to logits, and its options in full."""
        from .networks import Network
        from .torch_modules import uncompiled

        module = uncompiled(module)
        full = Options(**module.options | options if isinstance(module, Network) else options)
        if isinstance(module, Network):
            own, rules = module.kind, full.rules
            made_for = own.view, own.rules.shows_standing, own.rules.deck
            if made_for != (full.view, rules.shows_standing, rules.deck):
                raise UserError(
                    f"This module was made for the {own.view} view and the rules '{own.rules}'. "
                    "Leave out the view and the rules, or make another."
                )
            # If its layers or hooks were changed, it is a module of the user's own.
            with suppress(UserError):
                (model := cls.around(module)).check_graph()
                return model, full
        custom = Custom.of(module, full.view, full.rules)
        return cls.around(Network(custom, {"module": module})), full

    @classmethod
    def stored(cls, kind: Kind, weights: Weights) -> Model:
        """A model with these weights. If they do not fit, ValueError comes before any building."""
        if isinstance(kind, Custom):
            own = {name: each for name, each in weights.items() if f".{FOLDED}" not in name}
            return cls.around(_built(kind, own))
        shapes = kind.shapes()
        found = {name: each.shape for name, each in weights.items() if each.dtype.kind == "f"}
        # A traced module keeps all its state, so that its class can still load it.
        spare = {name: np.array(each) for name, each in weights.items() if name not in shapes}
        if not shapes.items() <= found.items() or (spare and not isinstance(kind, Traced)):
            raise ValueError("the weights have other names or shapes")
        model = cls(kind, {name: np.array(weights[name], np.float32) for name in shapes} | spare)
        model.graph()
        return model

    @property
    def network(self) -> Network:
        """The torch module."""
        self._network = self.torch_module()
        return self._network

    def torch_module(self) -> Network:
        """`network`, or one that the model does not follow, and so plays no slower for."""
        shapes, weights = self.kind.shapes(), self._frozen.weights
        return self._network or _built(self.kind, {name: weights[name] for name in shapes})

    @property
    def weights(self) -> Weights:
        """The current weights. They may share their memory with the torch module."""
        if self._network is None:
            return self._frozen.weights
        if self._is_custom:
            from .torch_modules import arrays_of

            return arrays_of(self._network)
        own = self._network.own_weights()
        now = {name: each.detach().float().cpu().numpy() for name, each in own.items()}
        return {**self._frozen.weights, **now}

    @property
    def player(self) -> Any:
        """`Kind.player` for the current weights. It is the same object until they change."""
        return None if self._is_custom else self._current().player

    def graph(self) -> Graph:
        """The graph with the current weights. Raises `Untraceable` if a user's module has none."""
        self.check_graph()
        return self.traced()._current().graph

    def with_weights(self, weights: Weights) -> Model:
        """A model of the same kind with a copy of these weights."""
        if not self._is_custom:
            return Model.stored(self.kind, weights)
        from .torch_modules import evaluated_copy, load_arrays

        return Model.around(load_arrays(evaluated_copy(self.network), weights))

    def traced(self) -> Model:
        """The model as one that needs no code, once that has been seen to play as the module does.

        Raises `Untraceable` if a user's module does what the graph cannot.
        """
        kind = self.kind
        if not self._is_custom:
            return self
        from .graph.tracing import trace

        recipe, arrays = trace(self.network.get_submodule("module"), kind.size)
        architecture = replace(kind.architecture, kind="traced", recipe=recipe)
        weights = {f"module.{name}": array for name, array in arrays.items()}
        try:
            model = Model.stored(Traced(architecture, kind.view, kind.rules), weights)
        except ValueError as error:
            raise Untraceable(f"shapes that the graph cannot take ({error})") from error
        if not self._module_agrees_with(model):
            raise Untraceable("side effects, hooks or chance, which its trace does not repeat")
        return model

    def pinned(self) -> Model:
        """`traced`, if that works and no file of code stands for what the module computes."""
        if isinstance(self.kind, Custom) and self.kind.code is None:
            with suppress(Untraceable):
                return self.traced()
        return self

    def logits(self, views: Views) -> Floats:
        """float32[N, 53]: the scores of the legal actions, and NO_ACTION for the others."""
        actions = action_slots(views.rows)
        return by_action(self.scores(views, actions), actions, NO_ACTION)

    def scores(self, views: Views, actions: Ints) -> Floats:
        """float32[N, SLOTS]: the scores of each view's `actions`, and NO_ACTION for padding."""
        if self._is_custom:
            return self.torch_scores(views, actions)
        scores = self._current().runtime.scores(views.rows, actions)
        if np.isnan(scores).any():
            raise _not_numbers(self.kind)
        return scores

    def torch_scores(self, views: Views, actions: Ints) -> Floats:
        """The same scores, as the torch module gives them."""
        import torch

        from .torch_modules import device_of, evaluating

        scores = np.empty(actions.shape, np.float32)
        with evaluating(self.torch_module()) as network:
            device = device_of(network)
            for start in range(0, len(views), _TORCH_BLOCK):
                block = slice(start, start + _TORCH_BLOCK)
                inputs = network.prepare(views[block]).to(device)
                scored = network.scores(inputs, torch.from_numpy(actions[block]).to(device))
                scores[block] = scored.cpu().numpy()
        if np.isnan(scores).any():
            raise _not_numbers(self.kind)
        # A legal action never scores below padding, not even with a logit of -inf.
        return np.maximum(scores, NO_ACTION, out=scores)

    def digest(self, heading: str) -> str | None:
        """A digest of a heading, the weights and any code. None if the code cannot be read."""
        code = self.kind.digest if isinstance(self.kind, Custom) else ""
        if code is None:
            return None
        digest = hashlib.sha256(heading.encode())
        for array in self.weights.values():
            digest.update(array.tobytes())
        digest.update(code.encode())
        return digest.hexdigest()

    def _current(self) -> _Frozen:
        if self._network is not None:
            now, before = self.weights, self._frozen.weights
            if not (before and all(np.array_equal(now[name], before[name]) for name in now)):
                self._frozen = _Frozen(self.kind, {name: each.copy() for name, each in now.items()})
        return self._frozen

    def check_graph(self) -> None:
        """Refuse a built-in module that no longer computes what its graph does."""
        kind = self.kind
        if self._network and not self._is_custom and not self._module_agrees_with(self):
            raise UserError(
                f"This {kind.architecture.kind} network was changed, and its graph does not score "
                "as its torch module does. Give the module to Policy.from_module again."
            )

    def _module_agrees_with(self, model: Model) -> bool:
        from .torch_modules import device_of, evaluated_copy, logits_of

        module, view, rules = self.network, self.kind.view, self.kind.rules
        if device_of(module).type != "cpu":  # A GPU may be set to round its products coarsely.
            module = evaluated_copy(module).cpu()
        return agree(rules, lambda v: logits_of(module, v.observations(view, rules)), model.logits)


def _not_numbers(kind: Kind) -> UserError:
    return UserError(
        f"{kind.architecture.class_name or 'The network'} gave NaN for a legal action, or has "
        "weights that are not finite. Check its forward and its weights."
    )


def _built(kind: Kind, weights: Weights) -> Network:
    import torch

    from .networks import Network
    from .torch_modules import load_arrays

    with torch.random.fork_rng(devices=[]):  # Fresh weights must not use up the user's draws.
        return load_arrays(Network.fresh(kind), weights)
