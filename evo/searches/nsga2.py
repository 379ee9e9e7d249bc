"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), for a high score and a small size."""

from typing import ClassVar

from deap import tools
from pydantic import Field

from evo.generation import FAILED, Generation, fitness_of
from evo.searches.base import BreedingSearch, SearchState
from evo.searches.stand_ins import StandIn
from genomes import Individual


class NSGA2(BreedingSearch):
    """Keep the parents and children that best trade score against size."""

    name: ClassVar[str] = "nsga2"

    crossover_rate: float = Field(0.5, ge=0, le=1, description="chance that two parents are crossed")

    def episodes_each(self, cases: int) -> int:
        return 2 * self.population * cases

    def step(self, state: SearchState | None, generation: Generation) -> SearchState:
        if state:
            parents = [state.population[at] for at in state.data["parents"]]
            pool = self.offspring_of(parents, self.population, generation) + state.population
        else:
            pool = generation.found(2 * self.population)
        generation.evaluate(pool)
        kept = tools.selNSGA2(_objectives(pool, generation), self.population, nd="log")
        # DEAP's tournament takes its entrants in fours.
        winners = generation.dice.deap(tools.selTournamentDCD)(kept * 4, 4 * (self.population // 4 + 1))
        places = {one.place: at for at, one in enumerate(kept)}
        return SearchState(
            [pool[one.place] for one in kept], {"parents": [places[one.place] for one in winners]}
        )


def _objectives(pool: list[Individual], generation: Generation) -> list[StandIn]:
    sizes, scores = [*map(generation.species.size, pool)], [*map(fitness_of, pool)]
    lowest = min((score for score in scores if score != FAILED), default=0)
    failure = lowest - 1 - abs(lowest), -max(sizes) - 1  # finite, or the crowding distances would be NaN
    return [
        StandIn(at, failure if score == FAILED else (score, -size))
        for at, (score, size) in enumerate(zip(scores, sizes, strict=True))
    ]
