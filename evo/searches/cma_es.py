"""Hansen and Ostermeier's CMA-ES (2001), on DEAP's strategy."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from evo.generation import Generation
from evo.searches.base import MAX_POPULATION, SearchState, SizedSearch
from genomes import GenomeKind, InputError, Vectors
from genomes.vectors import Vector
from worlds import Task

_CARRIED = ("pc", "ps", "update_count")
_SPREADS = 1e-9, 10.0  # as shares of a range; past these it has converged, or is lost on a plateau


class _Point(list[float]):
    """A sample as the strategy drew it, with 0 and 1 at the ends of each parameter's range."""

    fitness: Any


class CMAES(SizedSearch):
    """Draw vectors from a normal distribution, and adapt its mean, size and shape to the best of them."""

    name: ClassVar[str] = "cma-es"
    default_genome: ClassVar = {"name": "vector"}

    population: int = Field(32, ge=4, le=MAX_POPULATION, description="individuals in each generation")
    sigma: float = Field(0.2, gt=0, le=1, description="first deviation, as a share of each parameter's range")

    def check(self, task: Task, genome: GenomeKind) -> None:
        if not isinstance(genome, Vectors) or len(task.roles) > 1:
            raise InputError(f"search {self.name!r} needs genome 'vector' and one role, not {genome.name!r}")

    def step(self, state: SearchState | None, generation: Generation) -> SearchState:
        from deap import cma

        _, lows, highs, defaults = zip(*generation.task.roles[0].parameters, strict=True)
        low, span = np.array(lows, float), np.subtract(highs, lows, dtype=float)
        if state:
            data = state.data
            strategy = cma.Strategy(
                data["centroid"], data["sigma"], lambda_=self.population, cmatrix=data["C"]
            )
            vars(strategy).update({key: data[key] for key in _CARRIED})
        else:
            first: Any = generation.founders[0] if generation.founders else defaults
            strategy = cma.Strategy(
                (first - low) / np.where(span, span, 1), self.sigma, lambda_=self.population
            )
        # DEAP's own `generate` would draw from NumPy's global generator.
        normal = generation.dice.numpy().standard_normal((self.population, len(low)))
        drawn = strategy.centroid + strategy.sigma * normal @ strategy.BD.T
        if not state:
            drawn[0] = strategy.centroid
        # Mirroring at the ends of a range, unlike clipping, leaves no flat ground outside it.
        genes = low + span * (1 - abs(1 - drawn % 2))
        population = [generation.enter(Vector(row)) for row in genes.tolist()]
        generation.evaluate(population)
        points = [*map(_Point, drawn.tolist())]
        for point, individual in zip(points, population, strict=True):
            point.fitness = individual.fitness
        with np.errstate(invalid="ignore"):
            strategy.update(points)
        spreads = strategy.sigma * strategy.diagD
        if not (spreads.min() > _SPREADS[0] and spreads.max() < _SPREADS[1]):
            strategy = cma.Strategy(strategy.centroid, self.sigma, lambda_=self.population)
        return SearchState(
            population, {key: getattr(strategy, key) for key in ("centroid", "sigma", "C", *_CARRIED)}
        )
