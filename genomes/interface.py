"""All that a genome knows of a world."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Parameter(NamedTuple):
    """A number in the world's own rules that a genome may set."""

    name: str
    low: float
    high: float
    default: float


@dataclass(frozen=True, eq=False)
class Interface:
    """The sensors that one role in a task reads and the actions that it chooses from."""

    sensors: tuple[str, ...]
    actions: tuple[str, ...]
    patterns: NDArray[np.uint8] | None = field(default=None, repr=False)
    """Every set of readings that can occur, shape (patterns, sensors), in ascending order, with
    readings from 0 to 9. None where the sensors are real numbers and vectors."""
    vectors: frozenset[str] = frozenset()
    """The sensors that read a vector, as a complex number."""
    steers: bool = False
    """Whether a bare tree gives a vector to steer by, in place of an action."""
    parameters: tuple[Parameter, ...] = ()
