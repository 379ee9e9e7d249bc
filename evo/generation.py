"""What a search is given to make one generation with."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evo.evaluation import Evaluator
from genomes import Dice, Individual, Species
from genomes.kind import Fitness
from worlds import Cases

FAILED = -math.inf
"""The fitness of an individual whose score is not a finite number. NaN would upset every comparison."""


class Generation:
    """Breeding and evaluation for one generation, with the count of ids and episodes."""

    def __init__(
        self,
        number: int,
        species: Species[Any],
        dice: Dice,
        evaluator: Evaluator,
        cases: Cases,
        next_id: int,
        founders: Sequence[Individual] = (),
    ) -> None:
        self.number = number
        self.species = species
        self.dice = dice
        self.cases = cases
        self.next_id = next_id
        self.episodes = 0
        self.diversity = math.nan
        self._evaluator = evaluator
        self._founders = founders

    def _register(self, individual: Individual, parents: tuple[int, ...]) -> Individual:
        individual.fitness, individual.id, individual.parents = Fitness(), self.next_id, parents
        self.next_id += 1
        return individual

    def found(self, count: int) -> list[Individual]:
        """A first population: those that the run starts from, and then random individuals."""
        given = [self.species.clone(founder) for founder in self._founders[:count]]
        random = [self.species.create(self.dice) for _ in range(count - len(given))]
        return [self._register(individual, ()) for individual in given + random]

    def copy(self, parent: Individual) -> Individual:
        """A child that is still the same as its one parent."""
        return self._register(self.species.clone(parent), (parent.id,))

    def cross(self, mother: Individual, father: Individual) -> tuple[Individual, Individual]:
        first = self._register(self.species.clone(mother), (mother.id, father.id))
        second = self._register(self.species.clone(father), (father.id, mother.id))
        self.species.cross(first, second, self.dice)
        return first, second

    def mutate(self, child: Individual) -> None:
        self.species.mutate(child, self.dice)

    def evaluate(self, individuals: Sequence[Individual]) -> NDArray[np.float64]:
        """Set each fitness to the mean score on this generation's cases. Returns (individuals, cases)."""
        scores = self._evaluator([*map(self.species.compile, individuals)], self.cases)["score"]
        for individual, mean in zip(individuals, mean_scores(scores).tolist(), strict=True):
            individual.fitness.wvalues = (mean,)
        self.episodes += scores.size
        self.diversity = len({row.tobytes() for row in scores}) / len(scores)
        return scores


def mean_scores(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        means = scores.mean(axis=1)
    return np.where(np.isfinite(means), means, FAILED)


def fitness_of(individual: Individual) -> float:
    """A key for sorting; several times as fast as comparing DEAP's fitness objects."""
    value: float = individual.fitness.wvalues[0]
    return value
