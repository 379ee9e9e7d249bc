"""The controllers of a population that best trade score against size."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from evo.evaluation import Evaluator
from evo.generation import FAILED, fitness_of
from evo.scores import Score, measure
from genomes import Controller
from genomes.dice import derive_seed

if TYPE_CHECKING:
    from evo.run import Run


class Tradeoff(NamedTuple):
    controller: Controller
    size: int
    score: Score


def front_of(run: "Run", workers: int | None = None) -> list[Tradeoff]:
    """Smallest first. Fitness only picks the candidates; each is then scored as a champion is."""
    sound = [one for one in (*run.population, run.best) if one is not None and fitness_of(one) != FAILED]
    candidates = [
        sound[at] for at in undominated([(run.species.size(one), fitness_of(one)) for one in sound])
    ]
    candidates += [run.best] * all(one is not run.best for one in candidates) if run.best is not None else []
    front = []
    with Evaluator(run.experiment.task, workers) as evaluator:
        for one in candidates:
            score = measure(run.species.compile(one), evaluator, seed=derive_seed(run.seed, "champion"))
            controller = run.experiment.controller(run.species.clone(one), score)
            front += [Tradeoff(controller, controller.size, score)] * (not score.failures)
    return [front[at] for at in undominated([(one.size, one.score.mean) for one in front])]


def undominated(points: Sequence[tuple[int, float]]) -> list[int]:
    """The places of the (size, score) points that score more than every smaller one."""
    kept: list[int] = []
    for at in sorted(range(len(points)), key=lambda at: (points[at][0], -points[at][1])):
        if not kept or points[at][1] > points[kept[-1]][1]:
            kept.append(at)
    return kept
