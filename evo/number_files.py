"""Read the CSV files of numbers that runs and simulations write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genomes import InputError
from genomes.files import read_text

Rows = NDArray[Any]
"""A structured array, with a field for each column."""


def read_numbers(path: Path, columns: Mapping[str, type] | None = None, blanks: bool = False) -> Rows:
    """The complete rows: a run that is going, or was killed, may end with part of one.

    Without `columns`, all are whole numbers. With `blanks`, an empty cell inside a row is 0.
    """
    text = read_text(path)
    header, *lines = (text.replace(",,", ",0,").replace(",,", ",0,") if blanks else text).split("\n")
    columns = columns or dict.fromkeys(header.split(","), int)
    if header.split(",") != list(columns):
        raise InputError(f"line 1: expected the columns {','.join(columns)}")
    dtype = np.dtype(list(columns.items()))
    lines = lines[:-1]
    try:
        return _parse(lines, dtype)
    except ValueError:
        good, bad = 0, len(lines)
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            _parse(lines[good:middle], dtype)
            good = middle
        except ValueError:
            bad = middle
    raise InputError(f"line {good + 2} is damaged")


def _parse(lines: list[str], dtype: np.dtype[Any]) -> Rows:
    return (
        np.loadtxt(lines, dtype, comments=None, delimiter=",", ndmin=1) if any(lines) else np.empty(0, dtype)
    )
