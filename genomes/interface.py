"""All that a genome knows of a world."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Interface:
    """The sensors that one role in a task reads and the actions that it chooses from."""

    sensors: tuple[str, ...]
    actions: tuple[str, ...]
    patterns: NDArray[np.uint8] | None = field(default=None, repr=False)
    """Every set of readings that can occur, shape (patterns, sensors), in ascending order, with
    readings from 0 to 9. None where the sensors are not discrete."""
