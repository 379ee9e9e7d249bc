"""Randomness that belongs to one run."""

import hashlib
import random
from collections.abc import Sequence
from functools import partial
from types import CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from genomes.marks import names_used_by

Option = TypeVar("Option")
_GLOBAL_GENERATOR = getattr(random.seed, "__self__")  # noqa: B009


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A 63-bit seed for one purpose, unrelated to that of any other purpose or `seed`."""
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


class Dice(random.Random):
    """A random generator that DEAP's operators can draw from."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(seed)
        self._bound: dict[int, tuple[Any, Any]] = {}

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

    def deap(self, thing: Any) -> Any:
        """A copy of a DEAP function, or of a user's operator, that draws from these dice and not from
        `random`.

        So do the functions, partials, DEAP modules and toolboxes that it uses.
        """
        if known := self._bound.get(id(thing)):
            return known[1]
        if thing is random:
            return self
        if getattr(thing, "__self__", None) is _GLOBAL_GENERATOR:  # as after `from random import choice`
            return getattr(self, thing.__name__)
        if isinstance(thing, partial):
            keywords = {key: self.deap(value) for key, value in thing.keywords.items()}
            return partial(self.deap(thing.func), *map(self.deap, thing.args), **keywords)
        home = thing.__name__ if isinstance(thing, ModuleType) else type(thing).__module__
        if home.startswith("deap") and (isinstance(thing, ModuleType) or type(thing).__name__ == "Toolbox"):
            return _Bound(thing, self)
        if not isinstance(thing, FunctionType):
            return thing
        if id(thing) not in self._bound:
            cells = tuple(CellType() for _ in thing.__closure__ or ())
            copy = FunctionType(
                thing.__code__, dict(thing.__globals__), thing.__name__, thing.__defaults__, cells
            )
            copy.__kwdefaults__, self._bound[id(thing)] = thing.__kwdefaults__, (thing, copy)
            for name in thing.__globals__.keys() & names_used_by(thing.__code__):
                copy.__globals__[name] = self.deap(thing.__globals__[name])
            for cell, original in zip(cells, thing.__closure__ or (), strict=True):
                cell.cell_contents = self.deap(original.cell_contents)
        return self._bound[id(thing)][1]


class _Bound:
    def __init__(self, owner: Any, dice: Dice) -> None:
        self._owner, self._dice = owner, dice

    def __getattr__(self, name: str) -> Any:
        return self._dice.deap(getattr(self._owner, name))
