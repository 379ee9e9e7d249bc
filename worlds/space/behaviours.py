"""Behaviours: plain functions of one agent, which `compiled` lets a cached kernel call."""

import dis
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import intrinsic

from genomes import InputError
from genomes.errors import unknown
from genomes.jit import inline
from worlds.space.marks import register, versions_of
from worlds.space.slots import Layout

Behaviour = Callable[[Any], Any]


def address_of(functions: Sequence[Any], layout: Layout, entry: Any = None, *arrays: np.dtype[Any]) -> int:
    """Where the machine code begins of a `compiled` behaviour, or of an `entry` that calls several.

    It takes an entity with these slots, and then an array of each of `arrays`.
    """
    versions, function = versions_of(functions[0]), functions[0] if entry is None else inline(entry)
    if (
        key := (layout.dtype, *(cell.cell_contents for cell in getattr(entry, "__closure__", ())))
    ) not in versions:

        def call(agent: Any) -> None:
            function(agent)

        def call_with_array(agent: Any, array: Any) -> None:
            function(agent, array)

        types = (numba.from_dtype(layout.dtype), *(numba.from_dtype(dtype)[::1] for dtype in arrays))
        with explained(register(functions), layout.public()):
            versions[key] = numba.njit(numba.void(*types))(call_with_array if arrays else call)
    (result,) = versions[key].overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@contextmanager
def explained(functions: Sequence[Any], slots: Sequence[str]) -> Iterator[None]:
    """Turn a failure to compile any of the user's `functions` into a short error at their line."""
    try:
        yield
    except KeyError as error:  # how Numba reports a field that a record lacks
        uses = (
            (function, step.positions.lineno)
            for function in functions
            for step in dis.get_instructions(function)
            if step.argval == error.args[0] and step.positions
        )
        raise _uncompilable(
            *next(uses, (functions[0], None)), unknown("slot", error.args[0], slots)
        ) from None
    except NumbaError as error:
        raise _explain(functions, slots, str(error)) from None


def _explain(functions: Sequence[Any], slots: Sequence[str], report: str) -> InputError:
    """Numba's report of several screens, cut to the cause and the user's line."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", report).splitlines()]
    failures = [at for at, line in enumerate(lines) if "Failed in nopython" in line]
    cause = re.sub(
        r" with fields \(.*|Record\(.*", "", lines[min(failures[-1] + 1, len(lines) - 1) if failures else 0]
    )
    if lacking := re.match(
        r"Unknown attribute '(\w+)' of type (turtle|world)#"
        r"|Cannot resolve setattr: \((?:turtle|world)#\d+\)\.(\w+)",
        cause,
    ):
        name = lacking[1] or lacking[3]
        cause = (
            f"{name} cannot be set to that"
            if name in slots and lacking[3]
            else str(unknown("attribute", name, slots))
        )
    for place in filter(None, (re.fullmatch(r'File "(.*)", line (\d+):', line) for line in lines)):
        for function in functions:
            code = function.__code__
            if code.co_filename.endswith(place[1].lstrip("./")) and int(place[2]) in (
                n for *_, n in code.co_lines()
            ):
                return _uncompilable(function, place[2], cause[:200])
    return _uncompilable(functions[0], None, cause[:200])


def _uncompilable(function: Behaviour, line: object, cause: object) -> InputError:
    place = f"{function.__code__.co_filename}, line {line or function.__code__.co_firstlineno}"
    return InputError(f"{place}: {function.__name__} cannot be compiled: {cause}")


def _generate_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    types = list(signature.args[1:])
    function = builder.inttoptr(
        arguments[0], context.call_conv.get_function_type(numba.void, types).as_pointer()
    )
    return context.call_conv.call_function(builder, function, numba.void, types, arguments[1:])[0].is_ok


call_at: Callable[[int, Any], bool] = intrinsic(
    lambda typing, address, agent: (numba.boolean(numba.int64, agent), _generate_call)
)
"""For kernels: call the behaviour at an address, and return whether it ended without an exception."""
call_with: Callable[[int, Any, Any], bool] = intrinsic(
    lambda typing, address, agent, array: (numba.boolean(numba.int64, agent, array), _generate_call)
)
"""The same, with an array too."""


@inline
def chance(agent: Any) -> float:
    """A number from 0 up to 1 from the agent's own stream, the same compiled and uncompiled."""
    agent.luck = (agent.luck * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF  # the generator of POSIX's drand48
    return float(agent.luck / 2.0**48)
