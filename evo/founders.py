"""Start a run from another's population, or from a controller."""

import os
from pathlib import Path
from typing import Any

from evo.experiment import Experiment
from evo.folder import RunFolder
from evo.loading import ControllerSource, controller_and_task
from evo.populations import StoredPopulation, population_to_json
from evo.run import Run
from genomes import Dice, Individual, InputError
from genomes.dice import derive_seed
from genomes.errors import located
from genomes.files import json_holds


def gather(source: ControllerSource, experiment: Experiment) -> dict[str, Any]:
    """The individuals in `source`, fittest first, as the content of a population file."""
    stored = _population(source)
    if stored is None:
        controller = controller_and_task(source, experiment.task)[0]
        genome = {
            "id": 1,
            "parents": (),
            "fitness": None,
            "genome": controller.species.to_json(controller.genome),
        }
        stored = StoredPopulation(
            generation=0, kind=controller.kind.to_table(), task=controller.task, individuals=[genome]
        )
    if (kind := stored.kind.get("name")) != experiment.genome.name:
        raise InputError(
            f"start: it holds genomes of kind {kind!r}, but genome.name = {experiment.genome.name!r}"
        )
    ranked = sorted(stored.individuals, key=lambda one: (one.fitness is None, -(one.fitness or 0)))
    return stored.replace(individuals=ranked).model_dump(mode="json")


def _population(source: ControllerSource) -> StoredPopulation | None:
    if isinstance(source, Run):
        return StoredPopulation(**population_to_json(source))
    if not isinstance(source, str | os.PathLike):
        return None
    if (path := Path(source)).is_dir():
        RunFolder(path).require_run()
        path = RunFolder(path).checkpoint
    with located(path):
        if path.suffix.lower() == ".json" and json_holds(path) != "controller":
            return StoredPopulation.read(path)
    return None


def adopt(population: dict[str, Any], run: Run) -> list[Individual]:
    dice = Dice(derive_seed(run.seed, "start"))
    with located("start"):
        return [run.species.adopt(individual["genome"], dice) for individual in population["individuals"]]
