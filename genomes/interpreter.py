"""The one interpreter. It runs a decider over many lanes at once, an operation at a time, so that the
cost of dispatch is shared and the arithmetic is vectorised. A lane is an agent, or a sensor pattern."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genomes import primitives
from genomes.bytecode import (
    ACTION_BITS,
    ACTION_MASK,
    ARGUMENT_ROWS,
    BRANCHES,
    HEADER_WORDS,
    MEMORY,
    SENSORS,
    THINK,
    THINK_LIMIT,
    Op,
)
from genomes.jit import helper, inline
from genomes.streams import below

for _function in (primitives.wrap, *primitives.PRIMITIVES.values()):
    inline(_function)

Words = NDArray[np.int32]


class Bench(NamedTuple):
    """Room for the interpreter to work in; one for each thread."""

    values: NDArray[np.int32]  # (rows, lanes): arguments, sensors, memory, then the stack
    streams: NDArray[np.uint64]  # (lanes,)
    choices: NDArray[np.uint16]  # (lanes,)
    waiting: NDArray[np.uint32]  # (lanes,) the lanes that have not chosen an action yet
    group: NDArray[np.uint32]  # (lanes,) those of them that are in one state
    chain: NDArray[np.int32]  # (lanes,) the next lane in the same state, or -1
    heads: NDArray[np.int32]  # (states,) the first lane in each state, or -1
    occupied: NDArray[np.int64]  # (states,) the states that have lanes


class Minds(NamedTuple):
    """What agents keep between moves."""

    entries: NDArray[np.uint16]  # (agents,) the current state and the last action
    memory: NDArray[np.int32]  # (cells, agents)
    streams: NDArray[np.uint64]  # (agents,)


@inline
def copy_lanes(source: NDArray[Any], target: NDArray[Any], count: int) -> None:
    for lane in range(count):
        target[lane] = source[lane]


@inline
def _unary(function: Callable[[int], int], a: NDArray[Any], count: int) -> None:
    for lane in range(count):
        a[lane] = function(a[lane])


@inline
def _binary(function: Callable[[int, int], int], a: NDArray[Any], b: NDArray[Any], count: int) -> None:
    for lane in range(count):
        a[lane] = function(a[lane], b[lane])


@inline
def _combine(operation: int, a: NDArray[Any], b: NDArray[Any], count: int) -> None:
    if operation == Op.ADD:
        _binary(primitives.add, a, b, count)
    elif operation == Op.SUB:
        _binary(primitives.sub, a, b, count)
    elif operation == Op.MAX:
        _binary(primitives.larger, a, b, count)
    elif operation == Op.MIN:
        _binary(primitives.smaller, a, b, count)
    elif operation == Op.EQ:
        _binary(primitives.eq, a, b, count)
    elif operation == Op.NE:
        _binary(primitives.ne, a, b, count)
    elif operation == Op.LT:
        _binary(primitives.lt, a, b, count)
    elif operation == Op.LE:
        _binary(primitives.le, a, b, count)
    elif operation == Op.GT:
        _binary(primitives.gt, a, b, count)
    else:
        _binary(primitives.ge, a, b, count)


@helper
def choose(program: Words, state: int, bench: Bench, count: int) -> None:
    """Run one state's decider on the first `count` lanes of the bench, and set their `choices`."""
    values = bench.values
    at = program[HEADER_WORDS + state]
    branches = program[BRANCHES]
    first = at + 1 + branches
    top = ARGUMENT_ROWS + program[SENSORS] + program[MEMORY] - 1
    for position in range(first, first + program[at], 2):
        operation, operand = program[position], program[position + 1]
        if operation <= Op.RANDOM:
            top += 1
        a = values[top]
        if operation == Op.LOAD:
            copy_lanes(values[operand], a, count)
        elif operation == Op.CONSTANT:
            for lane in range(count):
                a[lane] = operand
        elif operation >= Op.ADD:
            top -= 1
            _combine(operation, values[top], a, count)
        elif operation == Op.NEG:
            _unary(primitives.neg, a, count)
        elif operation == Op.NOT_:
            _unary(primitives.not_, a, count)
        elif operation == Op.ODD:
            _unary(primitives.odd, a, count)
        elif operation == Op.IF_ELSE:
            top -= 2
            test, then = values[top], values[top + 1]
            for lane in range(count):
                test[lane] = primitives.if_else(test[lane], then[lane], a[lane])
        elif operation == Op.RANDOM:
            for lane in range(count):
                a[lane] = below(bench.streams, lane, operand)
        elif operation == Op.STORE:
            copy_lanes(a, values[operand], count)
        else:
            top -= 1

    result, choices = values[top], bench.choices
    if branches == 2:
        even, odd = program[at + 1], program[at + 2]
        for lane in range(count):
            choices[lane] = odd if result[lane] & 1 else even
    else:
        for lane in range(count):
            choices[lane] = program[at + 1 + result[lane] % branches]


@helper
def decide(
    program: Words,
    minds: Minds,
    first: int,
    count: int,
    readings: NDArray[Any],
    seen: NDArray[Any],
    bench: Bench,
) -> None:
    """Let `count` agents, from number `first` on, think until each has an action in `minds.entries`.

    `readings` has shape (sensors, columns), and agent `first + lane` reads column `seen[lane]`.
    """
    for lane in range(count):
        bench.waiting[lane] = lane
    for _ in range(program[THINK_LIMIT]):
        states = 0
        for index in range(count):
            lane = bench.waiting[index]
            state = minds.entries[first + lane] >> ACTION_BITS
            bench.occupied[states] = state
            states += bench.heads[state] < 0
            bench.chain[lane] = bench.heads[state]
            bench.heads[state] = lane
        count = 0
        for index in range(states):
            state = bench.occupied[index]
            size, lane = 0, bench.heads[state]
            bench.heads[state] = -1
            while lane >= 0:
                bench.group[size] = lane
                size, lane = size + 1, bench.chain[lane]
            _think_once(program, state, minds, first, size, readings, seen, bench)
            for member in range(size):
                bench.waiting[count] = bench.group[member]
                count += bench.choices[member] & ACTION_MASK == THINK
        if count == 0:
            break


@inline
def _think_once(
    program: Words,
    state: int,
    minds: Minds,
    first: int,
    size: int,
    readings: NDArray[Any],
    seen: NDArray[Any],
    bench: Bench,
) -> None:
    group, values = bench.group, bench.values
    memory_row = ARGUMENT_ROWS + program[SENSORS]
    for sensor in range(program[SENSORS]):
        for member in range(size):
            values[ARGUMENT_ROWS + sensor, member] = readings[sensor, seen[group[member]]]
    for cell in range(program[MEMORY]):
        for member in range(size):
            values[memory_row + cell, member] = minds.memory[cell, first + group[member]]
    for member in range(size):
        bench.streams[member] = minds.streams[first + group[member]]
    choose(program, state, bench, size)
    for cell in range(program[MEMORY]):
        for member in range(size):
            minds.memory[cell, first + group[member]] = values[memory_row + cell, member]
    for member in range(size):
        minds.streams[first + group[member]] = bench.streams[member]
        minds.entries[first + group[member]] = bench.choices[member]
