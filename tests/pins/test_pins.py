"""What the release did, it still does. A failure here is a break for users: mend the code.

The expected values were made by the release itself, with make.py. Never edit them.
"""

import json

import pytest
from pins.common import PINS
from pins.probes import PROBES, observe

SLOW = ("training_json_keys",)
TOLERANCES = {"stored_run": 2e-3}
# Each of these has its upgrade step in CHANGELOG.md.
ANNOUNCED = {"json_keys": ["/league/opening is gone"]}


def breaks(expected, found, tolerance=1e-6, path=""):
    """How `found` falls short of `expected`. A mapping may gain keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            if isinstance(found, dict) and key in found:
                yield from breaks(value, found[key], tolerance, f"{path}/{key}")
            else:
                yield f"{path}/{key} is gone"
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for place, (before, now) in enumerate(zip(expected, found, strict=True)):
            yield from breaks(before, now, tolerance, f"{path}/{place}")
    elif found != (pytest.approx(expected, abs=tolerance) if type(expected) is float else expected):
        yield f"{path} was {expected!r}, and is {found!r}"


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in PROBES]
)
def test_the_release_still_holds(name, tmp_path):
    expected = json.loads((PINS / f"expected/{name}.json").read_text())
    found = list(breaks(expected, observe(name, tmp_path), TOLERANCES.get(name, 1e-6)))
    assert found == ANNOUNCED.get(name, []), "\n".join(found)


def test_only_additions_are_allowed():
    pinned = {"a": {"b": [1, 0.5]}}
    assert not list(breaks(pinned, {"a": {"b": [1, 0.5], "new": 1}, "newer": 2}))
    for changed in ({}, {"a": 1}, {"a": {"b": [1]}}, {"a": {"b": [1, 0.51]}}, {"a": {"b": None}}):
        assert list(breaks(pinned, changed))
