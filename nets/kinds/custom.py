"""Users' own modules: `custom` ones run as they are, and `traced` ones need no code."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from ...rules.cards import ACTIONS
from ...rules.decoding import LAYOUTS
from ...rules.variants import Rules
from ...support.errors import UserError
from ...support.user_code import code_digest, error_line, import_object, names_code
from ..graph.operations import Graph, Read
from ..graph.recipe import Recipe
from .architecture import Architecture, Code, Weights
from .layers import Layer, Parameters, Shapes
from .mlp import Flat

if TYPE_CHECKING:
    from torch import nn

# The layers that users' code has built, and that training can change.
_BUILT: WeakSet[nn.Module] = WeakSet()


@dataclass(frozen=True)
class Custom(Flat):
    """Any torch module. Only its own code can build and run it."""

    runs_itself = True

    code: Code | None = None
    """None for a module that came already built."""
    digest: str | None = field(init=False)
    """A digest of the code as it is now, before any later edit; None if it is in no file."""

    def __post_init__(self) -> None:
        file, name = self._file, self._name.rpartition(":")[2]
        object.__setattr__(self, "digest", file and f"{code_digest(file)}:{name}")

    @classmethod
    def of(cls, module: object, view: str, rules: Rules) -> Custom:
        """The kind of a module that is already built, once it has passed `check`."""
        if isinstance(module, type):
            name = module.__name__
            raise UserError(f"{name} is a class. Pass an instance, as in {name}(...).")
        kind = cls(Architecture("custom", class_name=type(module).__name__), view, rules)
        try:
            kind.check(module)
        except UserError as error:
            if cure := kind._other_layout(module):
                raise UserError(f"{error} {cure}") from error
            raise
        return kind

    def layers(self) -> dict[str, Layer]:
        return {"module": self}

    def shapes(self) -> Shapes:
        """None are known before the module is built."""
        return {}

    def graph(self, weights: Weights) -> None:
        return None

    def build(self) -> nn.Module:
        """The user's module, with fresh weights."""
        if self.code is None:
            raise UserError(f"{self.architecture.class_name} cannot be built without its code.")
        make = import_object(self.code) if isinstance(self.code, str) else self.code
        try:
            module: nn.Module = make(self.size) if _takes_an_argument(make) else make()
        except Exception as error:
            raise self._failed(error) from error
        self.check(module)
        self._check_is_new(module)
        module.eval()
        return module

    def _check_is_new(self, module: nn.Module) -> None:
        """Refuse layers that another policy may hold: loading or training would change both."""
        layers = [
            part
            for part in module.modules()
            if any(each.requires_grad for each in part.parameters(recurse=False))
            or list(part.buffers(recurse=False))
        ]
        if any(part in _BUILT for part in layers):
            raise UserError(
                f"{self._name} returned layers that an earlier call returned too, so two policies "
                "would share their weights. Build them in each call, or use copy.deepcopy."
            )
        _BUILT.update(layers)

    def check(self, module: object) -> None:
        """Refuse anything but a torch module from observations to logits."""
        import torch

        from ..torch_modules import device_of, evaluating

        if not isinstance(module, torch.nn.Module):
            raise UserError(f"{self._name} is no torch module. {self._interface}")
        try:
            with evaluating(module) as playing:
                logits = playing(torch.zeros(2, self.size, device=device_of(module)))
        except Exception as error:
            raise self._failed(error) from error
        if not isinstance(logits, torch.Tensor):
            raise UserError(f"{self._name} returned a {type(logits).__name__}. {self._interface}")
        if (shape := list(logits.shape)) != [2, ACTIONS]:
            raise UserError(
                f"{self._name} returned shape {shape} for 2 observations. {self._interface}"
            )

    def _other_layout(self, module: object) -> str | None:
        """Advice for a module that takes the observations of another view, or of other rules."""
        for size, (view, rules) in LAYOUTS.items():
            with suppress(UserError):
                replace(self, view=view, rules=rules).check(module)
                options = [f'view="{view}"'] if view != self.view else []
                if rules.shows_standing != self.rules.shows_standing:
                    options.append(f'rules such as "{rules}"')
                return f"It does take {size} numbers, so give {' and '.join(options)}."
        return None

    @property
    def _name(self) -> str:
        return self.code if isinstance(self.code, str) else self.architecture.class_name

    @property
    def _file(self) -> Path | None:
        if isinstance(self.code, str):
            named = Path(self.code.rpartition(":")[0]).expanduser()
            return named.resolve() if names_code(self.code) and named.is_file() else None
        with suppress(TypeError, OSError):  # It was typed into a notebook, or has no source.
            if self.code and (file := Path(inspect.getfile(self.code))).is_file():
                return file
        return None

    @property
    def _interface(self) -> str:
        built = " built as Class(observation_size)" if self.code else ""
        return (
            f"It must be a torch module{built} that maps float32[N, {self.size}] to logits "
            f"[N, {ACTIONS}]."
        )

    def _failed(self, error: Exception) -> UserError:
        cause = error_line(error, str(self._file))
        return UserError(f"{self._name} failed: {cause}. {self._interface}")


class Traced(Flat):
    """A user's module whose every operation the graph has. Its recipe stands in for its code."""

    def layers(self) -> dict[str, Layer]:
        return {"module": Parameters(dict(self._recipe.weights))}

    def graph(self, weights: Weights) -> Graph:
        own = {name.removeprefix("module."): array for name, array in weights.items()}
        logits = self._recipe.graph(Read(self.features[0]).called("cards"), own)
        method = "The network reads the hand and the table, and gives every card a score."
        return Graph(method, logits.called("logits"))

    @property
    def _recipe(self) -> Recipe:
        if self.architecture.recipe is None:
            raise ValueError("a traced network needs its recipe")
        return self.architecture.recipe


def _takes_an_argument(make: Callable[..., Any]) -> bool:
    try:
        inspect.signature(make).bind(0)
    except TypeError:
        return False
    return True
