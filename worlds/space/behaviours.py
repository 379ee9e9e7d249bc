"""Behaviours: plain functions of one agent, which `compiled` lets a cached kernel call."""

import dis
import re
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core.errors import NumbaError
from numba.extending import intrinsic, register_jitable

from genomes import InputError
from genomes.errors import unknown
from genomes.jit import inline
from worlds.space.slots import Layout

Behaviour = Callable[[Any], Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "_evoworlds_compiled"


def compiled(function: Function) -> Function:
    """Have a behaviour, or a helper of one, run compiled. From Python it is still the plain function."""
    register_jitable(boundscheck=True)(function)
    setattr(function, _MARK, {})
    return function


def is_compiled(function: object) -> bool:
    return hasattr(function, _MARK)


def address_of(function: Behaviour, layout: Layout) -> int:
    """Where the machine code of a `compiled` behaviour begins, for entities with these slots."""
    versions = getattr(function, _MARK)
    if layout.dtype not in versions:

        def call(agent: Any) -> None:
            function(agent)

        try:
            versions[layout.dtype] = numba.njit(numba.void(numba.from_dtype(layout.dtype)))(call)
        except KeyError as error:  # how Numba reports a field that a record lacks
            uses = (step.positions for step in dis.get_instructions(function) if step.argval == error.args[0])
            line = next((place.lineno for place in uses if place), None)
            raise _uncompilable(function, line, unknown("slot", error.args[0], layout.public())) from None
        except NumbaError as error:
            raise _explain(function, str(error)) from None
    (result,) = versions[layout.dtype].overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _explain(function: Behaviour, report: str) -> InputError:
    """Numba's report of several screens, cut to the cause and the user's line."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", report).splitlines()]
    failures = [at for at, line in enumerate(lines) if "Failed in nopython" in line]
    cause = re.sub(
        r" with fields \(.*|Record\(.*", "", lines[min(failures[-1] + 1, len(lines) - 1) if failures else 0]
    )
    code = function.__code__
    places = (re.fullmatch(r'File "(.*)", line (\d+):', line) for line in lines)
    line = next(
        (m[2] for m in places if m and code.co_filename.endswith(m[1].lstrip("./"))), code.co_firstlineno
    )
    return _uncompilable(function, line, cause[:200])


def _uncompilable(function: Behaviour, line: object, cause: object) -> InputError:
    place = f"{function.__code__.co_filename}, line {line or function.__code__.co_firstlineno}"
    return InputError(f"{place}: {function.__name__} cannot be compiled: {cause}")


def _generate_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    types = [signature.args[1]]
    function = builder.inttoptr(
        arguments[0], context.call_conv.get_function_type(numba.void, types).as_pointer()
    )
    return context.call_conv.call_function(builder, function, numba.void, types, [arguments[1]])[0].is_ok


call_at: Callable[[int, Any], bool] = intrinsic(
    lambda typing, address, agent: (numba.boolean(numba.int64, agent), _generate_call)
)
"""For kernels: call the behaviour at an address, and return whether it ended without an exception."""


@inline
def chance(agent: Any) -> float:
    """A number from 0 up to 1 from the agent's own stream, the same compiled and uncompiled."""
    agent.luck = (agent.luck * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF  # the generator of POSIX's drand48
    return float(agent.luck / 2.0**48)
