"""A plain-Python task with real-valued sensors and two roles, and a genome for it, on the public API."""

import math
import random
from typing import ClassVar

import numpy as np

from genomes import GenomeKind, Individual, Interface, Species
from worlds import Task


class Gain(list, Individual):
    uses_randomness = False

    def new_memory(self, seed=0):
        return None

    def step(self, sensors, memory):
        return self[0] * sensors[0]


class GainSpecies(Species):
    def create(self, dice):
        return Gain([dice.uniform(-3, 3)])

    def clone(self, genome):
        return Gain(genome)

    def cross(self, first, second, dice):
        first[0], second[0] = second[0], first[0]

    def mutate(self, genome, dice):
        genome[0] += dice.gauss(0, 0.1)

    def compile(self, genome):
        return (genome,)

    def size(self, genome):
        return 1

    def format(self, genome):
        return repr(genome[0])

    def parse(self, text):
        return Gain([float(text)])


class Gains(GenomeKind):
    name: ClassVar[str] = "gain"

    def bind(self, interface):
        return GainSpecies()


class Meeting(Task):
    """Two agents on a line each take one step, and should both end half way."""

    name: ClassVar[str] = "meeting"
    cases: int = 4
    validation_cases: int = 8

    @property
    def roles(self):
        return (Interface(("gap",), ("step",)),) * 2

    def draw(self, count, seed, part="all"):
        draws = random.Random(seed)
        return [draws.uniform(1, 2) for _ in range(count)]

    def evaluate(self, lineups, cases):
        misses = [
            [sum(abs(p.step([gap], None) - gap / 2) for p in lineup) for gap in cases] for lineup in lineups
        ]
        return {"score": -np.array(misses)}


class Scripted(Meeting):
    """Gives each individual one of `values`, picked by its genome."""

    values: tuple[str, ...]

    def evaluate(self, lineups, cases):
        picks = [math.floor(lineup[0][0] * 1000) % len(self.values) for lineup in lineups]
        return {"score": np.array([[float(self.values[pick])] * len(cases) for pick in picks])}


class Echo(Task):
    """Say the digit that came before this one. A case is a seed, and its episode has 4 to 11 steps."""

    name: ClassVar[str] = "echo"
    cases: int = 10
    validation_cases: int = 50

    @property
    def roles(self):
        return (Interface(("digit",), ("zero", "one"), np.array([[0], [1]], np.uint8)),)

    def draw(self, count, seed, part="all"):
        return [seed + number for number in range(count)]

    def evaluate(self, lineups, cases):
        return {"score": np.array([[self._play(program, seed) for seed in cases] for (program,) in lineups])}

    def _play(self, program, seed):
        digits, memory = (
            [seed * 2654435761 >> 9 + at & 1 for at in range(4 + seed % 8)],
            program.new_memory(seed),
        )
        said = [program.step([digit], memory) for digit in digits]
        return 1000 * np.mean(
            [word == ("zero", "one")[digit] for word, digit in zip(said[1:], digits, strict=False)]
        )
