"""Behaviours: plain functions of one agent, which `compiled` lets a cached kernel call."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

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
