"""Randomness that belongs to one run."""

import hashlib
import random
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

Option = TypeVar("Option")


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A 63-bit seed for one purpose, unrelated to that of any other purpose or `seed`."""
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


class Dice(random.Random):
    """A random generator that DEAP's operators can draw from."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(seed)
        self._modules: dict[str, dict[str, Any]] = {}

    def below(self, count: int) -> int:
        """A whole number from 0 to `count` - 1; several times as fast as `randrange`."""
        return int(self.random() * count)

    def numpy(self) -> "np.random.Generator":
        """A generator for drawing whole arrays, seeded from these dice."""
        return np.random.default_rng(self.getrandbits(128))

    # DEAP's operators spend much of their time in these two.

    def choice(self, options: Sequence[Option]) -> Option:  # type: ignore[override]
        return options[int(self.random() * len(options))]

    def randint(self, a: int, b: int) -> int:
        return a + int(self.random() * (b - a + 1))

    def deap(self, operator: Callable[..., Any]) -> Callable[..., Any]:
        """A copy of a DEAP function that draws from these dice and not from the `random` module.

        Its whole module is copied, because operators call each other.
        """
        module = operator.__module__
        if module not in self._modules:
            original = vars(sys.modules[module])
            private = original | {"random": self}
            for name, value in original.items():
                if isinstance(value, FunctionType) and value.__globals__ is original:
                    private[name] = FunctionType(value.__code__, private, name, value.__defaults__)
            self._modules[module] = private
        copy: Callable[..., Any] = self._modules[module][operator.__name__]
        return copy
