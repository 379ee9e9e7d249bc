"""A finite-state machine as a table over sensor patterns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from genomes.bytecode import ACTION_BITS, ACTION_MASK, MISSING
from genomes.kind import Individual

Patterns = NDArray[np.uint8]


@dataclass(eq=False)
class Table(Individual):
    entries: NDArray[np.uint16]
    """Shape (states, patterns); each is `next_state << ACTION_BITS | action`."""
    patterns: Patterns
    """The readings of each column, shape (patterns, sensors)."""
    start: int = 0
    state_names: tuple[str, ...] | None = None
    """None where the states are known by their numbers."""

    @property
    def actions(self) -> NDArray[np.uint16]:
        return self.entries & np.uint16(ACTION_MASK)

    @property
    def next_states(self) -> NDArray[np.uint16]:
        return self.entries >> np.uint16(ACTION_BITS)

    @property
    def names(self) -> tuple[str, ...]:
        return self.state_names or tuple(map(str, range(len(self.entries))))

    def over(self, patterns: Patterns) -> "Table":
        """The same rows with `patterns` as the columns; those that this table lacks are missing."""
        if patterns is self.patterns or np.array_equal(patterns, self.patterns):
            return Table(self.entries, patterns, self.start, self.state_names)
        own = {digits: column for column, digits in enumerate(as_digits(self.patterns))}
        padded = np.hstack([self.entries, blank_entries(len(self.entries), 1)])
        columns = [own.get(digits, -1) for digits in as_digits(patterns)]
        return Table(np.ascontiguousarray(padded[:, columns]), patterns, self.start, self.state_names)


def blank_entries(states: int, patterns: int) -> NDArray[np.uint16]:
    """Missing rows. Each leads back to its own state, so that an error can name the state."""
    column = np.arange(states, dtype=np.uint16) << ACTION_BITS | MISSING
    return np.repeat(column[:, None], patterns, axis=1)


def as_digits(patterns: Patterns) -> list[str]:
    digits: list[str] = (patterns + ord("0")).view(f"S{patterns.shape[1]}").ravel().astype(str).tolist()
    return digits


def from_digits(digits: list[str], sensors: int) -> Patterns:
    return np.frombuffer("".join(digits).encode(), np.uint8).reshape(-1, sensors) - np.uint8(ord("0"))
