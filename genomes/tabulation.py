"""Turn a machine without memory or randomness into a table, so that a decision is one look-up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from genomes.bytecode import (
    ACTION_BITS,
    ACTION_MASK,
    ARGUMENT_ROWS,
    BRANCHES,
    HEADER_WORDS,
    SENSORS,
    STATES,
    THINK,
    THINK_LIMIT,
)
from genomes.interpreter import Bench, Words, choose, copy_lanes
from genomes.jit import helper, inline

Entries = NDArray[np.uint16]

LANES = 416
"""Patterns in one pass: all of standard Tartarus, and a whole number of vector registers."""

_DIRECT, _FOLDED, _PREVIOUS = range(3)


def new_drafts(states: int) -> Entries:
    return np.empty((3, states, LANES), np.uint16)


@helper
def tabulate(program: Words, readings: NDArray[Any], table: Entries, drafts: Entries, bench: Bench) -> None:
    """Fill `table`, flat (states, patterns), for `readings` of shape (sensors, patterns)."""
    patterns = readings.shape[1]
    for first in range(0, patterns, LANES):
        count = min(LANES, patterns - first)
        for sensor in range(program[SENSORS]):
            copy_lanes(readings[sensor, first:], bench.values[ARGUMENT_ROWS + sensor], count)
        for state in range(program[STATES]):
            choose(program, state, bench, LANES)
            for draft in range(3):
                copy_lanes(bench.choices, drafts[draft, state], LANES)
        # After round k an entry is the outcome of up to k + 1 deciders: where the first of them thinks,
        # it is what the next state's entry was after round k - 1.
        for _ in range(program[THINK_LIMIT] - 1):
            if not _fold_one_thought(program, drafts):
                break
        for state in range(program[STATES]):
            copy_lanes(drafts[_FOLDED, state], table[state * patterns + first :], count)


@inline
def _fold_one_thought(program: Words, drafts: Entries) -> bool:
    """Returns whether any entry changed."""
    changed = np.uint16(0)
    for state in range(program[STATES]):
        row, direct = drafts[_FOLDED, state], drafts[_DIRECT, state]
        for branch in range(program[BRANCHES]):
            response = np.uint16(program[program[HEADER_WORDS + state] + 1 + branch])
            if response & ACTION_MASK == THINK:
                onward = drafts[_PREVIOUS, response >> ACTION_BITS]
                for lane in range(LANES):
                    old, folded = row[lane], onward[lane]
                    row[lane] = new = folded if direct[lane] == response else old
                    changed = np.uint16(changed | old ^ new)
    if changed:
        for state in range(program[STATES]):
            copy_lanes(drafts[_FOLDED, state], drafts[_PREVIOUS, state], LANES)
    return bool(changed)
