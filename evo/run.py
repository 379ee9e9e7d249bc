"""A run: all that there is to know about it after some generation."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deap import tools

from evo.experiment import Experiment
from evo.generation import FAILED
from evo.scores import Score
from evo.searches import SearchState
from genomes import Controller, Individual, InputError, Species

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOG_COLUMNS: dict[str, type] = {
    "generation": int,
    "episodes": int,
    "best": float,
    "mean": float,
    "median": float,
    "worst": float,
    "std": float,
    "failures": int,
    "mean_size": float,
    "max_size": int,
    "diversity": float,
    "validation": float,
    "seconds": float,
}


def _new_logbook() -> tools.Logbook:
    logbook = tools.Logbook()
    logbook.header = list(LOG_COLUMNS)
    return logbook


@dataclass(eq=False, repr=False)
class Run:
    experiment: Experiment
    folder: Path | None = None
    generation: int = 0
    """The number of generations so far; they count from 1."""
    episodes: int = 0
    seconds: float = 0.0
    next_id: int = 1
    state: SearchState | None = None
    best: Individual | None = None
    """The individual that `champion` is made from."""
    validation: float = FAILED
    """The champion's score on the validation cases, which chose it and so flatter it."""
    score: Score | None = None
    """The champion's own score, once the run has stopped."""
    stopped_by: str | None = None
    """"generations", "episodes", "seconds", "target", "callback" or "interrupt"."""
    logbook: tools.Logbook = field(default_factory=_new_logbook)

    @cached_property
    def species(self) -> Species[Any]:
        return self.experiment.genome.species(self.experiment.task.roles)

    @property
    def seed(self) -> int:
        return self.experiment.seed or 0

    @property
    def population(self) -> list[Individual]:
        return self.state.population if self.state else []

    @property
    def champion(self) -> Controller:
        """Of each generation's fittest, the one that did best on the validation cases."""
        if self.best is None:
            raise InputError("the run has no champion, because it has not finished a generation")
        task, score = self.experiment.task, self.score.to_json() if self.score else None
        genome = self.species.clone(self.best)
        return Controller(
            self.experiment.genome, task.roles, genome, task.to_table(), task.rules_version, score
        )

    def rule_met(self) -> str | None:
        """The stopping rule that the run meets, if any."""
        search = self.experiment.search
        progress = {
            "target": self.validation,
            "generations": self.generation,
            "episodes": self.episodes,
            "seconds": self.seconds,
        }
        limits = ((rule, getattr(search, rule)) for rule in progress)
        return next((rule for rule, limit in limits if limit is not None and progress[rule] >= limit), None)

    def plot(self) -> "Figure":
        from evo.plots import plot

        return plot(self)

    def __repr__(self) -> str:
        task, genome, search = self.experiment.task, self.experiment.genome, self.experiment.search
        lines = [
            f"{genome.name} on {task.describe()} by {search.name}, seed {self.seed}",
            f"{self.generation:,} generations, {self.episodes:,} episodes, {self.seconds:.1f} s",
            f"champion: {self.score}"
            if self.score
            else f"champion so far: {self.validation:.4f} in validation",
        ]
        return "\n".join(lines)

    def _repr_png_(self) -> bytes:
        png: bytes = self.plot()._repr_png_()  # type: ignore[attr-defined]
        return png
