"""Keeping the attributes of a user's algorithm in a checkpoint, without pickle.

They become an outline in JSON, and the arrays in it one after another in NumPy's own format.
"""

import io
import json
import random
import sys
from collections import OrderedDict, deque
from collections.abc import Collection, Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any

import numpy as np
import torch

from ...agents.agent import Agent
from ...nets.kinds.architecture import Weights
from ...support.errors import UserError

_SEQUENCES = {each.__name__: each for each in (list, tuple, deque, set, frozenset)}
_REFILLED = ("list", "deque", "set", "dict", "object")
_NEVER_CHANGE = (Agent, PurePath, range, np.dtype, torch.dtype, torch.device)
_OUTLINE, _ARRAYS = "attributes/outline", "attributes/arrays"


class Attributes:
    """Saves and restores the attributes of `owner`, but for those in `skipped`.

    What cannot be made from numbers alone, such as a module, is restored into the object that
    stands in its place now. `shared` objects are saved elsewhere.
    """

    def __init__(self, owner: object, skipped: Collection[str], shared: Collection[object]) -> None:
        self._owner, self._skipped, self._shared = owner, skipped, [owner, *shared]
        self._modules = {cls.__module__ for cls in type(owner).__mro__[:-1]}
        self._first: dict[str, Any] = {}
        self._made: dict[str, Any] = {}
        self._set_up = False
        self.state_dict()
        self._set_up = True

    def state_dict(self) -> Weights:
        """The attributes as two arrays of bytes."""
        self._file = io.BytesIO()
        named = {name: v for name, v in vars(self._owner).items() if name not in self._skipped}
        try:
            outline = {name: self._outline(v, f"self.{name}") for name, v in named.items()}
        except RecursionError:
            raise UserError(
                "A checkpoint cannot hold attributes that refer to each other."
            ) from None
        parts = {_OUTLINE: json.dumps(outline).encode(), _ARRAYS: self._file.getvalue()}
        self._file.close()
        return {name: np.frombuffer(data, np.uint8) for name, data in parts.items()}

    def load_state_dict(self, state: Weights) -> None:
        """The inverse of `state_dict`."""
        self._file = io.BytesIO(state[_ARRAYS].tobytes())
        for name, outline in json.loads(state[_OUTLINE].tobytes()).items():
            setattr(self._owner, name, self._value(outline, f"self.{name}"))
        self._file.close()

    def _outline(self, value: Any, place: str) -> Any:
        """What `setup` has made is restored in place, since others may refer to it."""
        if not self._set_up:
            self._made.setdefault(place, value)
        outline = self._content(value, place)
        changes = type(outline) is list and outline[0] in _REFILLED and not isinstance(value, tuple)
        return ["in place", outline] if changes and self._made.get(place) is value else outline

    def _content(self, value: Any, place: str) -> Any:
        cls = type(value)
        if isinstance(value, np.ndarray | torch.Tensor) and not self._set_up:
            self._first[place] = value
        # An array of `setup`'s is restored in place, since others may share its memory.
        stays = self._first.get(place) is value
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            np.save(self._file, value)
            return ["array", isinstance(value, np.generic), stays]
        if cls in (type(None), bool, int, float, str):
            return value
        if cls is bytes:
            return ["bytes", value.hex()]
        if isinstance(value, torch.Tensor):
            exact = value.float() if value.dtype == torch.bfloat16 else value
            np.save(self._file, exact.detach().cpu().numpy())
            dtype, learned = str(value.dtype).removeprefix("torch."), value.requires_grad
            return ["tensor", dtype, str(value.device), stays, learned and value.is_leaf]
        if cls in _SEQUENCES.values():
            items = [self._outline(each, f"{place}[{i}]") for i, each in enumerate(value)]
            return [cls.__name__, items, getattr(value, "maxlen", None)]
        if isinstance(value, dict):
            if cls not in (dict, OrderedDict):  # Such as a defaultdict, which holds a function.
                self._note(value, place)
            pairs = [
                [self._outline(key, place), self._outline(each, f"{place}[{key!r}]")]
                for key, each in value.items()
            ]
            return ["dict", pairs, cls is OrderedDict]
        shared = any(value is each for each in self._shared)
        if not (shared or isinstance(value, Agent)) and (state := _state_of(value)) is not None:
            self._note(value, place)
            return ["state", self._outline(state, f"{place}.state")]
        if not shared and cls.__module__ in self._modules and self._class(cls.__name__) is cls:
            if isinstance(value, Enum):
                return ["enum", cls.__name__, self._outline(value.value, f"{place}.value")]
            fields = tuple(value) if isinstance(value, tuple) else getattr(value, "__dict__", None)
            if fields is not None and not isinstance(value, list | deque | set):
                return ["object", cls.__name__, self._outline(fields, place)]
        if shared or callable(value) or isinstance(value, _NEVER_CHANGE):
            self._note(value, place)
            if self._first[place] is value:
                return ["same"]
        raise UserError(
            f"A checkpoint cannot hold the {cls.__name__} in {place}. Keep arrays there, or an "
            "object with state_dict and load_state_dict. What need not be saved can be a global."
        )

    def _note(self, value: Any, place: str) -> None:
        """Remember an object that `setup` has made. Any other could not be restored."""
        if not self._set_up:
            self._first[place] = value
        elif type(self._first.get(place)) is not type(value):
            raise UserError(
                f"A checkpoint can restore the {type(value).__name__} in {place} only if setup "
                "makes one there. Make it there, or keep only its numbers."
            )

    def _value(self, outline: Any, place: str) -> Any:
        first = self._first.get(place)
        match outline:
            case ["in place", content]:
                return _refilled(self._made[place], self._value(content, place))
            case ["enum", name, value]:
                return self._class(name)(self._value(value, f"{place}.value"))
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["array", scalar, stays]:
                array = np.load(self._file)[() if scalar else ...]
                if stays and self._first[place].flags.writeable:
                    np.copyto(self._first[place], array)
                return first if stays else array
            case ["tensor", dtype, device, stays, learned]:
                device = device if torch.cuda.is_available() else "cpu"
                tensor = torch.from_numpy(np.load(self._file)).to(device, getattr(torch, dtype))
                if stays:
                    self._first[place].detach().copy_(tensor)
                return first if stays else tensor.requires_grad_(learned)
            case ["dict", pairs, ordered]:
                table = first if isinstance(first, dict) else OrderedDict() if ordered else {}
                table.clear()
                for key, each in pairs:
                    key = self._value(key, place)
                    table[key] = self._value(each, f"{place}[{key!r}]")
                return table
            case ["state", state]:
                _load_state(self._first[place], self._value(state, f"{place}.state"))
                return first
            case ["object", name, fields]:
                return _rebuilt(self._class(name), self._value(fields, place))
            case ["same"]:
                return self._first[place]
            case [kind, items, most]:
                values = [self._value(each, f"{place}[{i}]") for i, each in enumerate(items)]
                return deque(values, most) if kind == "deque" else _SEQUENCES[kind](values)
        return outline

    def _class(self, name: str) -> Any:
        """The class of this name that the algorithm's own file defines, if any."""
        found = (getattr(sys.modules.get(module), name, None) for module in self._modules)
        return next(
            (c for c in found if isinstance(c, type) and c.__module__ in self._modules), None
        )


def _refilled(first: Any, value: Any) -> Any:
    if value is first:
        return first
    holds = isinstance(first, list | deque | set | dict)
    old, new = (first, value) if holds else (vars(first), vars(value))
    old.clear()
    (old.extend if isinstance(old, list | deque) else old.update)(new)
    return first


def _rebuilt(cls: Any, fields: Any) -> Any:
    if not isinstance(fields, Mapping):
        return tuple.__new__(cls, fields)
    made = object.__new__(cls)
    vars(made).update(fields)
    return made


def _state_of(value: Any) -> Any:
    """The state of a module, an optimizer, a generator or the like. None for anything else."""
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, random.Random):
        return value.getstate()
    has_state = hasattr(value, "state_dict") and hasattr(value, "load_state_dict")
    return value.state_dict() if has_state and not isinstance(value, type) else None


def _load_state(value: Any, state: Any) -> None:
    if isinstance(value, np.random.Generator):
        value.bit_generator.state = state
    elif isinstance(value, random.Random):
        value.setstate(state)
    else:
        value.load_state_dict(state)
