"""The generational genetic algorithm."""

from typing import ClassVar, Self

from deap import tools
from pydantic import Field, model_validator

from evo.generation import Generation, fitness_of
from evo.searches.base import PopulationSearch
from genomes import Individual, InputError


class Generational(PopulationSearch):
    """Keep a few elites, and replace the rest with children of parents that won tournaments."""

    name: ClassVar[str] = "generational"

    crossover_rate: float = Field(0.5, ge=0, le=1, description="chance that two parents are crossed")
    tournament: int = Field(4, ge=1, le=1000, description="individuals that compete to be one parent")
    elites: int = Field(2, ge=0, description="best individuals that go on unchanged")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.elites >= self.population:
            raise InputError(
                f"search.elites = {self.elites}: should be below search.population, {self.population}"
            )
        return self

    def breed(self, parents: list[Individual], generation: Generation) -> list[Individual]:
        population = sorted(parents, key=fitness_of, reverse=True)[: self.elites]
        pairs = (len(parents) - self.elites + 1) // 2
        chosen = generation.dice.deap(tools.selTournament)(parents, 2 * pairs, self.tournament)
        for mother, father in zip(chosen[::2], chosen[1::2], strict=True):
            population += self.children(mother, father, generation)
        return population[: len(parents)]
