"""From a user's torch module to a recipe."""

import math
import warnings
from functools import reduce
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, fx, nn
from torch.nn import functional

from ..networks import Network
from ..torch_modules import arrays_of, evaluated_copy, evaluating, logits_of
from .operations import ACTIVATIONS
from .recipe import FOLDED, Operation, Recipe, Untraceable

_LAST_AXIS = (1, -1)
# Calls that change nothing in a batch of vectors, outside training.
_IDLE = (
    "dropout",
    "alpha_dropout",
    "flatten",
    "float",
    "half",
    "bfloat16",
    "contiguous",
    "clone",
    "detach",
)


def trace(module: nn.Module, size: int) -> tuple[Recipe, dict[str, NDArray[Any]]]:
    """The recipe of a module that takes `size` numbers, and its arrays. Neither is checked here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _traced(evaluated_copy(module).cpu(), size)
    except Untraceable:
        raise
    except Exception as error:  # A user's own module may fail in any way.
        raise Untraceable(f"code that torch.fx cannot follow ({type(error).__name__})") from error


def _traced(module: nn.Module, size: int) -> tuple[Recipe, dict[str, NDArray[Any]]]:
    examples = torch.zeros(64, size)
    logits_of(module, examples.numpy())  # A hook may have to bring a weight up to date.
    arrays = arrays_of(module)
    weights = {name: array for name, array in arrays.items() if _is_weight(array)}
    writer = _Writer(fx.GraphModule(module, _Tracer().trace(module)), weights)
    with evaluating(module):
        writer.run(examples)
    shapes = tuple((name, array.shape) for name, array in weights.items())
    return Recipe(tuple(writer.operations), shapes), arrays | weights


def _is_weight(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "f" and bool(np.isfinite(array).all())


class _Tracer(fx.Tracer):
    """Looks inside the layers that consist of calls that we know, so that only calls are left."""

    proxy_buffer_attributes = True

    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        if isinstance(m, Network):
            return not m.kind.runs_itself
        plain = (nn.Linear, nn.LayerNorm, nn.Identity, nn.Flatten, nn.Dropout, nn.AlphaDropout)
        is_activation = type(m).__module__ == nn.ReLU.__module__ and not m.state_dict()
        return not (isinstance(m, plain) or is_activation) and super().is_leaf_module(
            m, module_qualified_name
        )


class _Writer(fx.Interpreter):
    """Runs a traced module on examples, and writes down an operation for each of its calls."""

    def __init__(self, module: fx.GraphModule, weights: dict[str, NDArray[Any]]) -> None:
        super().__init__(module, garbage_collect_values=False)
        self.extra_traceback = False
        self.operations: list[Operation] = []
        self._weights = weights
        self._results: dict[fx.Node, int] = {}
        self._fixed: set[fx.Node] = set()
        """The nodes that do not depend on the input."""

    def run_node(self, n: fx.Node) -> Any:
        example = super().run_node(n)
        name = str(getattr(n.target, "__name__", n.target))
        if n.op == "placeholder" and not self._results:
            self._results[n] = 0
        elif n.op != "output" and self._fixed.issuperset(n.all_input_nodes):
            self._fixed.add(n)
        elif n.op == "call_module":
            part = self.fetch_attr(name)
            built_in = isinstance(part, Network) and f"a {part.kind.architecture.kind} network"
            raise Untraceable(built_in or type(part).__name__)
        elif n.op == "output":
            if (last := self._result(n.args[0])) != len(self.operations):
                self._write("slice", last, numbers=(0, example.shape[1]))
        elif n.op.startswith("call") and isinstance(example, Tensor):
            try:
                result = self._call(name.rstrip("_"), n, example) if example.ndim == 2 else None
            except TypeError:  # Arguments that the graph has no counterpart for.
                result = None
            if result is None:
                raise Untraceable(name)
            self._results[n] = result
            if (name.endswith("_") or n.kwargs.get("inplace")) and isinstance(n.args[0], fx.Node):
                self._results[n.args[0]] = result
        return example

    def _call(self, name: str, node: fx.Node, example: Tensor) -> int | None:
        if name in ACTIVATIONS and name != "gelu":
            operand = node.args[0]
            if isinstance(operand, fx.Node) and self._by_default(name, node):
                return self._write(name, self._result(operand))
            return None
        if name in (*_IDLE, "view", "reshape", "to"):
            before = node.args[0]
            same = isinstance(before, fx.Node) and self.env[before].shape == example.shape
            return self._result(before) if same else None
        method = getattr(self, f"_on_{name}", None)
        result: int | None = method and method(*node.args, **node.kwargs)
        return result

    def _by_default(self, activation: str, node: fx.Node) -> bool:
        """Whether an activation is called with arguments that leave it as torch defines it."""
        if isinstance(node.target, str):  # A tensor's methods take none.
            return True
        probe = torch.linspace(-30, 30, 121)
        found = node.target(probe.clone(), *node.args[1:], **node.kwargs)
        return torch.equal(found, getattr(functional, activation)(probe))

    def _write(
        self, name: str, *operands: int, weights: tuple[str, ...] = (), numbers: Any = ()
    ) -> int:
        self.operations.append(Operation(name, operands, weights, tuple(map(float, numbers))))
        return len(self.operations)

    def _result(self, argument: Any) -> int:
        """The number of an argument's result. Numbers and weights are written down now."""
        if isinstance(argument, int | float):
            return self._write("number", numbers=[argument])
        if argument in self._results:
            return self._results[argument]
        return self._write("weight", weights=(self._weight(argument),))

    def _weight(self, argument: fx.Node) -> str:
        if argument.op == "get_attr" and argument.target in self._weights:
            return str(argument.target)
        if argument not in self._fixed:
            raise Untraceable("a weight or a number that depends on its input")
        name, array = FOLDED + argument.name, torch.as_tensor(self.env[argument]).float().numpy()
        if not _is_weight(array):
            raise Untraceable("weights that are not finite")
        self._weights[name] = array
        return name

    def _width(self, argument: fx.Node) -> int:
        return int(self.env[argument].shape[-1])

    def _scaled(self, x: int, factor: float) -> int:
        return self._write("multiply", x, self._result(factor))

    # Each of these takes the arguments of the torch function whose name follows `_on_`.

    def _on_linear(self, input: fx.Node, weight: fx.Node, bias: fx.Node | None = None) -> int:
        weights = tuple(self._weight(each) for each in (weight, bias) if each)
        return self._write("linear", self._result(input), weights=weights)

    def _on_add(self, a: Any, b: Any) -> int:
        return self._write("add", self._result(a), self._result(b))

    def _on_mul(self, a: Any, b: Any) -> int:
        return self._write("multiply", self._result(a), self._result(b))

    def _on_neg(self, x: fx.Node) -> int:
        return self._on_mul(x, -1)

    def _on_sub(self, a: Any, b: Any) -> int:
        return self._write("add", self._result(a), self._on_neg(b))

    def _on_truediv(self, x: fx.Node, divisor: float) -> int:
        return self._on_mul(x, 1 / divisor)

    def _on_sum(self, x: fx.Node, dim: int, keepdim: bool) -> int | None:
        return self._write("sum", self._result(x)) if dim in _LAST_AXIS else None

    def _on_mean(self, x: fx.Node, dim: int, keepdim: bool) -> int | None:
        total = self._on_sum(x, dim, keepdim)
        return total and self._scaled(total, 1 / self._width(x))

    def _on_cat(self, tensors: list[fx.Node], dim: int) -> int | None:
        parts = [self._result(each) for each in tensors]
        return reduce(lambda a, b: self._write("join", a, b), parts) if dim in _LAST_AXIS else None

    _on_concat = _on_concatenate = _on_cat

    def _on_getitem(self, x: fx.Node, index: Any) -> int | None:
        match index:
            case (rows, slice(step=None) as columns) if rows in (slice(None), ...):
                start, stop, _ = columns.indices(self._width(x))
                return self._write("slice", self._result(x), numbers=(start, stop))
        return None

    def _on_layer_norm(
        self, x: fx.Node, shape: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5
    ) -> int:
        result = self._write("normalize", self._result(x), numbers=[eps])
        if weight:
            result = self._write("multiply", result, self._result(weight))
        return self._write("add", result, self._result(bias)) if bias else result

    def _on_leaky_relu(
        self, x: fx.Node, negative_slope: float = 0.01, inplace: bool = False
    ) -> int:
        above = self._scaled(self._write("relu", self._result(x)), 1 - negative_slope)
        return self._write("add", above, self._on_mul(x, negative_slope))

    def _on_mish(self, x: fx.Node, inplace: bool = False) -> int:
        gate = self._write("tanh", self._write("softplus", self._result(x)))
        return self._write("multiply", self._result(x), gate)

    def _on_gelu(self, x: fx.Node, approximate: str = "none") -> int:
        if approximate == "none":
            return self._write("gelu", self._result(x))
        # x/2 (1 + tanh(u)) is x sigmoid(2u), where u = sqrt(2/pi) x (1 + 0.044715 x^2).
        bend = self._write("add", self._scaled(self._on_mul(x, x), 0.044715), self._result(1))
        twice_u = self._write("multiply", bend, self._on_mul(x, math.sqrt(8 / math.pi)))
        return self._write("multiply", self._result(x), self._write("sigmoid", twice_u))
