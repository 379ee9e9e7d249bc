"""Behaviours: plain functions of one agent, which `compiled` lets a cached kernel call."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from genomes.explanations import explained
from genomes.jit import address_in, inline
from genomes.marks import register, versions_of
from worlds.space.slots import Layout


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
    return address_in(versions[key])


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
