"""Any torch module as a policy needs it: out of training, copied, and as plain arrays."""

import copy
import io
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from ..support.compiled import Floats
from ..support.errors import UserError
from .kinds.architecture import Weights

Module = TypeVar("Module", bound=nn.Module)

_ONE_MODE_AT_A_TIME = threading.RLock()
# Where `torch.compile` keeps the module that it was given.
_ORIGINAL = "_orig_mod"
# Ends the name of an entry in a `state_dict` that is no tensor, as `get_extra_state` gives.
_PACKED = ".packed"


def device_of(module: nn.Module) -> torch.device:
    """Where a module's weights are."""
    return next(chain(module.parameters(), module.buffers()), torch.zeros(0)).device


def uncompiled(module: Module) -> Module:
    """The module that `torch.compile` was given, or the module itself."""
    return getattr(module, _ORIGINAL, module)


def evaluated_copy(module: Module) -> Module:
    """A copy in evaluation mode, with no compiled part."""
    # The older `weight_norm` leaves a result of the last pass behind, which torch cannot copy.
    results = {
        id(each): each.detach().clone()
        for part in module.modules()
        for each in vars(part).values()
        if isinstance(each, Tensor) and not each.is_leaf
    }
    copied = copy.deepcopy(uncompiled(module), results)
    for part in list(copied.modules()):
        for name, child in list(part.named_children()):
            setattr(part, name, uncompiled(child))
    copied.eval()
    return copied


@contextmanager
def evaluating(module: Module) -> Iterator[Module]:
    """The module as it plays: in float32, without gradients, dropout and the like.

    Afterwards it is as it was.
    """
    with ExitStack() as stack:
        stack.enter_context(_ONE_MODE_AT_A_TIME)
        module = _safe_to_switch(module)
        training = [part for part in module.modules() if part.training]
        if not training:  # Nothing is to be switched, so other threads need not wait.
            stack.close()
        for part in training:
            part.training = False
            stack.callback(setattr, part, "training", True)
        if any(each.is_floating_point() and each.itemsize != 4 for each in module.parameters()):
            stack.enter_context(_InFloat32())
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            yield module


def logits_of(module: nn.Module, observations: Floats) -> Floats:
    """What a module makes of observations, as it plays."""
    with evaluating(module) as playing:
        logits = playing(torch.from_numpy(observations).to(device_of(playing)))
    return np.asarray(logits.float().cpu())


def arrays_of(module: nn.Module) -> dict[str, NDArray[Any]]:
    """A module's `state_dict` in evaluation mode. The arrays may share their memory with it."""
    arrays = {}
    for name, state in _safe_to_switch(module).state_dict().items():
        if isinstance(state, Tensor):
            narrow = state.is_floating_point() and state.itemsize < 4  # NumPy has no bfloat16.
            arrays[_plain(name)] = (state.float() if narrow else state).detach().cpu().numpy()
        else:
            arrays[_plain(name) + _PACKED] = _packed(name, state)
    return arrays


def load_arrays(module: Module, arrays: Weights) -> Module:
    """The inverse of `arrays_of`. It leaves evaluation mode on. ValueError names any misfit."""
    module.eval()
    own = {_plain(name): name for name in module.state_dict()}
    state = {}
    try:
        for name, array in arrays.items():
            key = _plain(name).removesuffix(_PACKED)
            state[own.get(key, key)] = (_unpacked if name.endswith(_PACKED) else torch.tensor)(
                array
            )
        module.load_state_dict(state)
    except (RuntimeError, pickle.UnpicklingError) as error:
        raise ValueError(_first_misfit(arrays_of(module), arrays)) from error
    return module


class _InFloat32(TorchFunctionMode):
    """Every operation takes float32, so that a policy's moves do not depend on how it is stored."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        args, kwargs = tree_map_only(
            Tensor, lambda x: x.float() if x.is_floating_point() else x, (args, kwargs or {})
        )
        return function(*args, **kwargs)


def _safe_to_switch(module: Module) -> Module:
    """A copy of a module whose own `train` would change it, as an adapter's that merges weights."""
    own_switch = any(
        part.training and type(uncompiled(part)).train is not nn.Module.train
        for part in module.modules()
    )
    return evaluated_copy(module) if own_switch else module


def _plain(name: str) -> str:
    return name.replace(f"{_ORIGINAL}.", "")


def _packed(name: str, state: object) -> NDArray[np.uint8]:
    file = io.BytesIO()
    try:
        torch.save(state, file)
        _unpacked(array := np.frombuffer(file.getvalue(), np.uint8))
    except (AttributeError, TypeError, pickle.PickleError) as error:
        raise UserError(
            f"{name} cannot be stored. Let get_extra_state return only tensors, numbers and text, "
            "or lists and dicts of them."
        ) from error
    return array


def _unpacked(array: NDArray[Any]) -> Any:
    return torch.load(io.BytesIO(array.tobytes()), map_location="cpu", weights_only=True)


def _first_misfit(wanted: Weights, given: Weights) -> str:
    for name in {**wanted, **given}:
        shapes = [list(each[name].shape) if name in each else "missing" for each in (given, wanted)]
        if shapes[0] != shapes[1]:
            own = name.removeprefix("module.")
            return f"{own} is {shapes[0]} in the weights and {shapes[1]} in the module"
    return "torch cannot load them"
