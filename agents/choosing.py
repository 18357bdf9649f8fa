"""From scores to a choice: the best slot, or one drawn by its chance.

A *slot* is a place in a row of scores. The compiled loop calls the functions for one row, and
everything else the kernels around them, so every way of playing a policy chooses alike.
"""

import numpy as np

from ..support.chance import fraction
from ..support.compiled import Floats, Ints, Rows, inlined, kernel

# Symmetry makes exact ties common. Treating near ties as ties keeps rounding from deciding them.
TIE = 1e-4


@inlined
def best_slot(scores: Floats, slots: int) -> int:
    """The first slot within `TIE` of the best score."""
    best, first = scores[0], 0
    for slot in range(1, slots):
        best = max(best, scores[slot])
    for slot in range(slots - 1, -1, -1):
        first = slot if scores[slot] >= best - TIE else first
    return first


@inlined
def to_chances(scores: Floats, slots: int) -> None:
    """Replace scores by their softmax."""
    best, total = scores[0], np.float32(0)
    for slot in range(1, slots):
        best = max(best, scores[slot])
    for slot in range(slots):
        scores[slot] = np.exp(scores[slot] - best) if scores[slot] > -np.inf else 0
        total += scores[slot]
    for slot in range(slots):
        scores[slot] /= total


@inlined
def draw_slot(chances: Floats, slots: int, luck: int) -> int:
    """A slot drawn by its chance, which is never 0."""
    left, picked = fraction(luck), 0
    for slot in range(slots):
        picked = slot if left >= 0 and chances[slot] > 0 else picked
        left -= chances[slot]
    return picked


@kernel
def greedy_slots(scores: Floats) -> Ints:
    """`best_slot` of each row."""
    slots = np.empty(len(scores), np.int64)
    for i in range(len(scores)):
        slots[i] = best_slot(scores[i], scores.shape[1])
    return slots


@kernel
def softmax(scores: Floats) -> Floats:
    """Each row of scores as chances."""
    chances = scores.copy()
    for i in range(len(chances)):
        to_chances(chances[i], chances.shape[1])
    return chances


@kernel
def sample_slots(chances: Floats, views: Rows) -> Ints:
    """`draw_slot` of each row, with its view's luck."""
    slots = np.empty(len(views), np.int64)
    for i in range(len(views)):
        slots[i] = draw_slot(chances[i], chances.shape[1], views[i].luck)
    return slots
