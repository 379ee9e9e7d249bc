"""Let the interpreter call users' code by its address, so that no kernel is compiled again for it.

What it calls takes the values, the row of its first argument, the lanes, the program and the position in it.
"""

import functools
import inspect
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from genomes import interpreter
from genomes.bytecode import ARGUMENT_ROWS, MEMORY, SENSORS, Op, instruction
from genomes.errors import InputError
from genomes.explanations import explained
from genomes.jit import address_in, inline
from genomes.marks import compiled, is_compiled, register
from genomes.real_primitives import finite

assert interpreter  # importing it lets compiled code call `finite`
MOST_ARGUMENTS = 16


class Call(NamedTuple):
    """What an address in some code leads to. Another process makes it again, and so gets its own address."""

    make: Callable[..., Any]
    arguments: tuple[Any, ...]

    def link(self) -> bytes:
        low, high = struct.unpack("<2i", struct.pack("<Q", address_in(self.make(*self.arguments))))
        return instruction(Op.LOW_BITS, low) + instruction(Op.LOW_BITS, high)


def _signature(is_real: bool) -> Any:
    values = (numba.complex128 if is_real else numba.int32)[:, ::1]
    return numba.void(values, numba.int64, numba.int64, numba.int32[::1], numba.int64)


def _callable(function: Any) -> list[Any]:
    """Make it so for compiled code.

    Returns it and its marked helpers, or nothing if it is built into Python.
    """
    if not inspect.isfunction(function):
        return []
    return register([function if is_compiled(function) else compiled(function)])


def _compiled_as(function: Any, types: tuple[Any, ...]) -> Any:
    name = getattr(function, "__name__", function)
    with explained(_callable(function), (), name):
        return numba.njit((numba.types.Tuple(types),), no_cpython_wrapper=True)(
            lambda arguments: function(*arguments)
        )


@functools.cache
def primitive(function: Any, types: tuple[type, ...]) -> Any:
    """`types` are those of the arguments and then of the result."""
    *inputs, result = types
    is_real = result is not int
    kinds = tuple(
        {int: numba.int64, float: numba.float64, complex: numba.complex128}[kind] for kind in inputs
    )
    inner = _compiled_as(function, kinds)
    allowed = (numba.types.Boolean, numba.types.Integer, numba.types.Float, numba.types.Complex)
    if not isinstance(
        found := inner.nopython_signatures[0].return_type, allowed[: 2 + (int, float, complex).index(result)]
    ):
        wanted = {
            int: "a whole number, as trees over discrete sensors do",
            float: "a real number",
            complex: "a vector",
        }
        raise InputError(
            f"{getattr(function, '__name__', function)} should return {wanted[result]}, not {found}"
        )
    read = _reader(tuple(inputs))

    def fail_plainly(arguments: Any) -> None:
        function(*arguments)
        raise InputError(f"{function.__name__}{arguments} failed when compiled, though not in plain Python")

    def call(values: Any, top: int, count: int, program: Any, position: int) -> None:
        for lane in range(count):
            arguments, has_failed = read(values, top, lane), False
            try:
                value = inner(arguments)
            except Exception:
                has_failed = True
            if has_failed:
                with numba.objmode():  # for the traceback, which compiled code lacks
                    fail_plainly(arguments)
            else:
                values[top, lane] = kept(value)

    kept = finite if is_real else _whole
    return numba.njit(_signature(is_real))(call)


@inline
def _whole(value: Any) -> Any:
    return np.int32(value)


def _reader(inputs: tuple[type, ...]) -> Any:
    """A compiled function that gives a lane's arguments as a tuple."""
    if not inputs:
        return numba.extending.register_jitable(lambda values, top, lane: ())
    rest, cast = _reader(inputs[1:]), _CASTS[inputs[0]]

    def read(values: Any, top: int, lane: int) -> Any:
        return (cast(values[top, lane]),) + rest(values, top + 1, lane)  # noqa: RUF005

    return numba.extending.register_jitable(read)


_CASTS = {
    int: numba.extending.register_jitable(lambda value: np.int64(value)),
    float: numba.extending.register_jitable(lambda value: value.real),
    complex: numba.extending.register_jitable(lambda value: value),
}


@functools.cache
def stepper(step: Any, vectors: tuple[bool, ...] | None) -> Any:
    """For a whole program, whose numbers follow its one call. `vectors` is None for discrete sensors."""
    is_real, doubled = vectors is not None, np.array(vectors or [False])
    inner = _compiled_as(step, (numba.float32[::1], numba.float64[::1], numba.float64[::1]))
    recall, store, kept = (_real, _same, finite) if is_real else (_from_bits, _to_bits, _whole)

    def fail_plainly(numbers: Any, readings: Any, memory: Any) -> None:
        step(numbers, readings, memory)
        raise InputError(f"{step.__name__} failed when compiled, though not in plain Python")

    def call(values: Any, top: int, count: int, program: Any, position: int) -> None:
        sensors, cells, first = program[SENSORS], program[MEMORY], ARGUMENT_ROWS + program[SENSORS]
        numbers = program[position + 3 : position + 3 + program[position + 2]].view(np.float32)
        readings, memory = np.empty(sensors + doubled.sum()), np.empty(cells)
        for lane in range(count):
            at, has_failed = 0, False
            for sensor in range(sensors):
                readings[at], at = values[top + sensor, lane].real, at + 1
                if is_real and doubled[sensor]:
                    readings[at], at = values[top + sensor, lane].imag, at + 1
            for cell in range(cells):
                memory[cell] = recall(values[first + cell, lane])
            try:
                values[top, lane] = kept(inner((numbers, readings, memory)))
            except Exception:
                has_failed = True
            if has_failed:
                with numba.objmode():
                    fail_plainly(numbers, readings, memory)
            for cell in range(cells):
                values[first + cell, lane] = store(memory[cell])

    return numba.njit(_signature(is_real))(call)


_real, _same = _CASTS[float], _CASTS[complex]
# Over discrete sensors a memory cell has 32 bits, which then hold a real number.
_from_bits = numba.extending.register_jitable(lambda cell: np.int32(cell).view(np.float32))
_to_bits = numba.extending.register_jitable(lambda number: np.float32(number).view(np.int32))

LISTENERS: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()
"""Python objects that a program can call, by the number that follows its call."""


def _tell_listener(key: int, values: Any, top: int, count: int) -> None:
    LISTENERS[key].answer(values, top, count)


@functools.cache
def listener(is_real: bool) -> Any:
    def call(values: Any, top: int, count: int, program: Any, position: int) -> None:
        key = program[position + 3]
        with numba.objmode():
            _tell_listener(key, values, top, count)

    return numba.njit(_signature(is_real))(call)


def types_of(function: Any, number: type) -> tuple[type, ...]:
    """Of its arguments and then its result. Among real numbers, what is annotated `complex` is a vector."""
    signature = inspect.signature(function)
    notes: Sequence[Any] = [
        *(one.annotation for one in signature.parameters.values()),
        signature.return_annotation,
    ]
    if len(notes) > MOST_ARGUMENTS + 1:
        raise InputError(f"a primitive takes at most {MOST_ARGUMENTS} arguments")
    if number is int and any(note in (complex, "complex") for note in notes):
        raise InputError(f"{function.__name__} uses vectors, which this task's trees do not have")
    return tuple(complex if note in (complex, "complex") else number for note in notes)


def plainly(function: Any, types: tuple[type, ...]) -> Callable[..., Any]:
    """The primitive in Python, with the same rounding and protection."""

    def call(*arguments: Any) -> Any:
        value = function(
            *(one if kind is complex else kind(one.real) for one, kind in zip(arguments, types, strict=False))
        )
        return int(np.int64(value).astype(np.int32)) if types[-1] is int else finite(value)

    return call
