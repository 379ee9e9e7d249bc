"""How kernels reach a row of the entity table, and keep the table compact."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from genomes.jit import helper, inline, prefetch
from worlds.space.slots import CORE_SLOTS, LINE_BYTES, Layout

Table = NDArray[np.float64]


def record_reader(layout: Layout) -> Callable[[Table, int], Any]:
    """A function for kernels: a row of a table, however wide, as a record with the slots of `layout`."""
    record = numba.from_dtype(layout.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, arguments[0])
        start = builder.bitcast(table.data, ir.IntType(8).as_pointer())
        row = builder.gep(start, [builder.mul(builder.extract_value(table.strides, 0), arguments[1])])
        return builder.bitcast(row, context.get_value_type(record))

    reader: Callable[[Table, int], Any] = intrinsic(
        lambda typing, table, row: (record(table, numba.int64), generate)
    )
    return reader


_core = record_reader(Layout(CORE_SLOTS))


@inline
def prepare_row(table: Table, row: int, lines: int) -> None:
    """Start fetching the first cache lines of a row. Rows are too far apart for the processor to guess."""
    for line in range(lines):
        prefetch(table, row * table.strides[0] + line * LINE_BYTES)


@inline
def copy_row(source: Table, target: Table) -> None:
    for column in range(len(source)):
        target[column] = source[column]


@helper
def compact(table: Table, count: int) -> int:
    """Close up the rows of the dead, keeping the order, and return the number of rows left."""
    kept = 0
    for row in range(count):
        if _core(table, row).alive:
            if kept < row:
                copy_row(table[row], table[kept])
            kept += 1
    for row in range(kept, count):
        _core(table, row).id = 0  # or a view of the entity would take its old row for the right one
    return kept
