"""From a user's torch module to a recipe, and from a recipe back to a module."""

import copy
import math
import warnings
from functools import reduce
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from .operations import ACTIVATIONS
from .recipe import Operation, Recipe, Untraceable

_LAST_AXIS = (1, -1)
# Calls that change nothing in a batch of vectors, outside training.
_IDLE = ("dropout", "alpha_dropout", "flatten", "float", "contiguous", "clone", "detach")


class Follower(nn.Module):
    """A module that follows a recipe, with its weights under their original names."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        for name, shape in recipe.weights:
            *path, last = name.split(".")
            owner: nn.Module = self
            for part in path:
                if part not in dict(owner.named_children()):
                    owner.add_module(part, nn.Module())
                owner = owner.get_submodule(part)
            owner.register_parameter(last, nn.Parameter(torch.zeros(shape)))

    def forward(self, observations: Tensor) -> Tensor:
        values = [observations]
        for operation in self.recipe.operations:
            values.append(
                self._result(operation, [values[n] for n in operation.operands], values[0])
            )
        return values[-1]

    def _result(self, operation: Operation, operands: list[Tensor], batch: Tensor) -> Tensor:
        weights = [self.get_parameter(name) for name in operation.weights]
        match operation.name:
            case "linear":
                return functional.linear(operands[0], *weights)
            case "weight":
                return weights[0].flatten().expand(len(batch), -1)
            case "number":
                return batch.new_full((len(batch), 1), operation.numbers[0])
            case "add":
                return operands[0] + operands[1]
            case "multiply":
                return operands[0] * operands[1]
            case "join":
                return torch.cat(operands, dim=1)
            case "sum":
                return operands[0].sum(dim=1, keepdim=True)
            case "slice":
                return operands[0][:, slice(*map(int, operation.numbers))]
            case "normalize":
                [x], [epsilon] = operands, operation.numbers
                return functional.layer_norm(x, x.shape[1:], eps=epsilon)
        result: Tensor = getattr(functional, operation.name)(operands[0])
        return result


def trace(module: nn.Module, size: int) -> Recipe:
    """The recipe of a module that takes `size` numbers, once it has given the module's results."""
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            return _checked_recipe(copy.deepcopy(module).cpu().eval(), size)
    except Untraceable:
        raise
    except Exception as error:  # A user's own module may fail in any way.
        raise Untraceable(f"code that torch.fx cannot follow ({type(error).__name__})") from error


def _checked_recipe(module: nn.Module, size: int) -> Recipe:
    weights = module.state_dict()
    examples = torch.rand(64, size, generator=torch.Generator().manual_seed(0))
    examples[:32] = examples[:32].round()
    expected = module(examples.clone())
    writer = _Writer(fx.GraphModule(module, _Tracer().trace(module)), set(weights))
    writer.run(examples.clone())
    if any(tensor.dtype != torch.float32 for tensor in weights.values()):
        raise Untraceable("weights that are not float32")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise Untraceable("weights that are not finite")
    shapes = tuple((name, tuple(tensor.shape)) for name, tensor in weights.items())
    recipe = Recipe(tuple(writer.operations), shapes)
    follower = Follower(recipe)
    follower.load_state_dict(weights)
    if not torch.allclose(follower(examples), expected, rtol=1e-4, atol=1e-4):
        raise Untraceable("side effects or chance, which its trace does not repeat")
    return recipe


class _Tracer(fx.Tracer):
    """Looks inside the layers that consist of calls that we know, so that only calls are left."""

    proxy_buffer_attributes = True

    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        plain = (nn.Linear, nn.LayerNorm, nn.Identity, nn.Flatten, nn.Dropout, nn.AlphaDropout)
        is_activation = type(m).__module__ == nn.ReLU.__module__ and not m.state_dict()
        return not (isinstance(m, plain) or is_activation) and super().is_leaf_module(
            m, module_qualified_name
        )


class _Writer(fx.Interpreter):
    """Runs a traced module on examples, and writes down an operation for each of its calls."""

    def __init__(self, module: fx.GraphModule, weights: set[str]) -> None:
        super().__init__(module, garbage_collect_values=False)
        self.extra_traceback = False
        self.operations: list[Operation] = []
        self._weights = weights
        self._results: dict[fx.Node, int] = {}

    def run_node(self, n: fx.Node) -> Any:
        example = super().run_node(n)
        name = str(getattr(n.target, "__name__", n.target))
        if n.op == "call_module":
            raise Untraceable(type(self.fetch_attr(name)).__name__)
        if n.op == "placeholder" and not self._results:
            self._results[n] = 0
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
        if argument.op != "get_attr" or argument.target not in self._weights:
            raise Untraceable("a number or a tensor that is not in its state_dict")
        return str(argument.target)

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
