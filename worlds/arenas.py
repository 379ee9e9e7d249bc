"""A world with discrete sensors, in the form that a search's own kernels can step.

An arena is a named tuple of arrays, with `moves`, `agents` and these methods. Each works on the first lanes,
as many as its last argument holds. Every episode lasts `moves` moves, in which the agents act in turn.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from genomes.jit import method


class Arena(Protocol):
    @property
    def moves(self) -> int: ...

    @property
    def agents(self) -> int: ...

    def begin(self, cases: NDArray[np.int64]) -> None:
        """Start the cases with these numbers."""

    def sense(self, agent: int, seen: NDArray[np.uint16]) -> None:
        """Write the number of the pattern that the agent reads."""

    def act(self, agent: int, entries: NDArray[np.uint16]) -> None:
        """Take the action in the low bits of each entry."""

    def finish(self, scores: NDArray[np.float64]) -> None:
        """Write the scores."""


begin, sense, act, finish = map(method, ("begin", "sense", "act", "finish"))
