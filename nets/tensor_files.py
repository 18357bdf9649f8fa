"""Arrays as a safetensors file, with a JSON description and a checksum. Never pickle."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from ..support.errors import UserError, check_version
from ..support.reading import parse_json

_HEADER_KEY = "sevens"


def tensor_bytes(tensors: Mapping[str, NDArray[Any]], description: dict[str, Any]) -> bytes:
    """Arrays as a file. An infinity, as in a mask, is let through, and NaN is not."""
    arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    if _has_nan(arrays):
        raise UserError(
            "The weights are no longer finite, and were not saved. "
            "Lower the learning rate, or the size of the rewards."
        )
    header = json.dumps(description | {"sha256": _checksum(arrays)}, sort_keys=True)
    return safetensors.numpy.save(arrays, {_HEADER_KEY: header})


def parse_tensors(
    data: bytes, path: Path, what: str, newest: int
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The inverse of `tensor_bytes`. Errors call the data `path`, which should be a `what`."""
    try:
        arrays = safetensors.numpy.load(data)
        header = parse_json(data[8 : 8 + int.from_bytes(data[:8], "little")])
        description = dict(parse_json(header["__metadata__"][_HEADER_KEY]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not a sevens {what}. Copy it again.") from error
    check_version(str(path), description.get("version"), newest)
    if description.pop("sha256", None) != _checksum(arrays):
        raise UserError(f"{path} is damaged: its weights fail their checksum. Copy it again.")
    if _has_nan(arrays):
        raise UserError(f"{path} is damaged: some of its weights are not finite numbers.")
    return arrays, description


def _has_nan(arrays: Mapping[str, NDArray[Any]]) -> bool:
    return any(np.isnan(array).any() for array in arrays.values())


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
