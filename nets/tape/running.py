"""The kernel that runs a tape: forwards for the scores, and backwards for their gradient."""

import numpy as np

from ...rules.bits import lowest
from ...support.compiled import Floats, Ints, Row, Rows, called, inlined, kernel
from ...support.lanes import (
    Lanes,
    add_scaled,
    at_least,
    lane_sum,
    loader,
    nonzero,
    store,
    where_positive,
)
from ..actions import NO_ACTION, PADDING
from ..features.feature import PAIR_OF_CARD, PAIRS

LANES = 32
load = loader(LANES)

# The cards of each of the `PAIRS` of arms have a section of the tape. The last section is shared by
# them all, and scores the pass.
SHARED = len(PAIRS)
_SECTION_OF_ACTION = np.append(PAIR_OF_CARD, SHARED)

# Steps work on a running total of LANES numbers. A letter stands for what is at that address.
#   ADD       adds a
#   LOOKUP    adds the row of the table a that the one number b names. Rows are `count` apart
#   PRODUCT   adds the first `count` of a, times the square matrix b, which its transpose follows
#   MULTIPLY  adds a * b
#   SCALE     adds a times the one number b
#   STORE     moves the total to a
#   RELU      does so with 0 for its negative numbers
ADD, LOOKUP, PRODUCT, MULTIPLY, SCALE, STORE, RELU = range(7)
STEP = np.dtype([(name, np.int32) for name in ("does", "a", "b", "count")])
# Where everything is, for one number of rivals.
PLAN = np.dtype(
    [
        ("starts", np.int64, SHARED + 2),  # Each section's first step.
        ("scores", np.int64, SHARED + 1),  # The address of each section's score.
        ("inputs", np.int64),  # How many of the inputs are read. They come first in the memory.
    ]
)
_ZEROS = np.zeros((1, LANES), np.float32)


@kernel
def run_tape(
    steps: Rows, plans: Rows, start: Floats, inputs: Floats, actions: Ints, slopes: Floats
) -> Floats:
    """The scores of `actions`. Given their `slopes`, the gradient at every address instead."""
    memory, scores = np.empty_like(start), np.full(actions.shape, NO_ACTION, np.float32)
    gradient = np.zeros((1, start.size if len(slopes) else 0), np.float32)
    _copy(start, 0, memory, start.size)
    for i in range(len(inputs)):
        plan = plans[int(inputs[i, -1])]
        _copy(inputs, i, memory, plan.inputs)
        _forwards(steps, plan, SHARED, memory)
        for slot in range(actions.shape[1]):
            if actions[i, slot] == PADDING:
                continue
            section = _SECTION_OF_ACTION[actions[i, slot]]
            if section != SHARED:
                _forwards(steps, plan, section, memory)
            scores[i, slot] = memory[0, plan.scores[section]]
            if len(slopes):
                gradient[0, plan.scores[section]] = slopes[i, slot]
                if section != SHARED:
                    _backwards(steps, plan, section, memory, gradient)
        if len(slopes):
            _backwards(steps, plan, SHARED, memory, gradient)
    return gradient if len(slopes) else scores


@called
def _forwards(steps: Rows, plan: Row, section: int, memory: Floats) -> None:
    total = zeros = load(_ZEROS, 0, 0)
    for number in range(plan.starts[section], plan.starts[section + 1]):
        step = steps[np.uint64(number)]
        if step.does == PRODUCT:
            total = _add_product(total, memory, step.a, step.count, memory, step.b)
        elif step.does >= STORE:
            store(memory, 0, step.a, at_least(total, 0) if step.does == RELU else total)
            total = zeros
        elif step.does == MULTIPLY:
            total += load(memory, 0, step.a) * load(memory, 0, step.b)
        elif step.does == SCALE:
            total = add_scaled(total, memory[0, np.uint64(step.b)], load(memory, 0, step.a))
        else:
            total += load(memory, 0, _source(step, memory))


@called
def _backwards(steps: Rows, plan: Row, section: int, memory: Floats, gradient: Floats) -> None:
    """`slopes` is the gradient of the running total. Only the weights' gradient is left behind."""
    slopes = zeros = load(_ZEROS, 0, 0)
    for number in range(plan.starts[section + 1] - 1, plan.starts[section] - 1, -1):
        step = steps[np.uint64(number)]
        if step.does == PRODUCT:
            live = _live(memory, step.a, step.count)
            while live:
                row = lowest(live)
                _add(gradient, step.b + LANES * row, memory[0, np.uint64(step.a + row)], slopes)
                live &= live - 1
            if step.a >= plan.inputs:  # Inputs need no gradient, so theirs is room to work in.
                store(gradient, 0, 0, slopes)
                transpose = step.b + LANES * LANES
                _add(
                    gradient, step.a, 1, _add_product(zeros, gradient, 0, LANES, memory, transpose)
                )
        elif step.does >= STORE:
            slopes = load(gradient, 0, step.a)
            store(gradient, 0, step.a, zeros)
            if step.does == RELU:
                slopes = where_positive(load(memory, 0, step.a), slopes)
        elif step.does == MULTIPLY:
            _add(gradient, step.a, 1, slopes * load(memory, 0, step.b))
            _add(gradient, step.b, 1, slopes * load(memory, 0, step.a))
        elif step.does == SCALE:
            _add(gradient, step.a, memory[0, np.uint64(step.b)], slopes)
            gradient[0, np.uint64(step.b)] += lane_sum(slopes * load(memory, 0, step.a))
        else:
            _add(gradient, _source(step, memory), 1, slopes)


@inlined
def _source(step: Row, memory: Floats) -> int:
    """The address that an ADD or a LOOKUP reads."""
    row = 0 if step.does == ADD else int(memory[0, np.uint64(step.b)])
    return int(step.a + row * step.count)


@inlined
def _live(numbers: Floats, address: int, count: int) -> int:
    """A mask of those of `count` numbers that are not zero. The others are skipped."""
    return nonzero(load(numbers, 0, address)) & (1 << count) - 1


@inlined
def _add_product(
    total: Lanes, numbers: Floats, address: int, count: int, memory: Floats, matrix: int
) -> Lanes:
    live = _live(numbers, address, count)
    while live:
        row = lowest(live)
        factor = numbers[0, np.uint64(address + row)]
        total = add_scaled(total, factor, load(memory, 0, matrix + LANES * row))
        live &= live - 1
    return total


@inlined
def _add(numbers: Floats, address: int, factor: float, lanes: Lanes) -> None:
    store(numbers, 0, address, add_scaled(load(numbers, 0, address), factor, lanes))


@inlined
def _copy(source: Floats, row: int, target: Floats, count: int) -> None:
    for address in range(count):
        target[0, np.uint64(address)] = source[row, np.uint64(address)]
