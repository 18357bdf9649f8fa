"""Randomness without state: every draw is a hash of a key and a number.

So a game's deal and choices follow from the seed and the game's number, whatever the threads
or the batch size.
"""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from .compiled import Ints, inlined, kernel
from .errors import UserError


def stream(seed: int, purpose: str) -> int:
    """The key of a seed's draws for one purpose. Purposes share no games, nor do seeds."""
    if not isinstance(seed, Integral) or seed < 0:
        raise UserError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    sequence = np.random.SeedSequence(int(seed), spawn_key=tuple(purpose.encode()))
    return int(sequence.generate_state(1, np.uint64).view(np.int64)[0])


@inlined
def draw(key: int, number: int) -> int:
    """Draw `number` of a key: 64 random bits, themselves usable as a key (SplitMix64)."""
    bits: Any = np.uint64(key) + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ bits >> np.uint64(31))  # type: ignore[return-value]


@inlined
def below(luck: int, limit: int) -> int:
    """A draw as a whole number under `limit`, even to within limit / 2**32."""
    return (luck & 0xFFFFFFFF) * limit >> 32


@inlined
def fraction(luck: int) -> float:
    """A draw as a number in [0, 1)."""
    return (luck & (1 << 53) - 1) / (1 << 53)


def one_way(luck: Ints) -> Ints:
    """Draws as random as these, from which these cannot be worked out.

    `draw` can be inverted, so whoever sees a draw can find its key, and all that follows from it.
    """
    return np.array([_keyed_hash(number) for number in luck.tolist()], np.int64)


def _keyed_hash(number: int) -> int:
    digest = hashlib.blake2b(number.to_bytes(8, "little", signed=True), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


@kernel
def draws_below(key: int, numbers: Ints, limit: int) -> Ints:
    """For each number, its draw as a whole number under `limit`."""
    drawn = np.empty(len(numbers), np.int64)
    for i in range(len(numbers)):
        drawn[i] = below(draw(key, numbers[i]), limit)
    return drawn


@contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """Seed the global generators for a while, so that a user's code that draws on them repeats."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would seed every GPU.
        yield
