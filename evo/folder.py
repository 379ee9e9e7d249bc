"""The files of a run folder, and reading a run back from them."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evo.experiment import Experiment
from evo.generation import FAILED
from evo.populations import StoredIndividual, StoredPopulation
from evo.run import LOG_COLUMNS, Run
from evo.scores import Score
from evo.searches import SearchState
from evo.searches.base import STOPPING_RULES
from evo.simulation_files import STATE
from evo.toml_files import read_toml
from genomes import InputError
from genomes.controller import StoredController
from genomes.errors import located
from genomes.files import PathLike, read_json, read_text

CHANGEABLE = (*(f"search.{rule}" for rule in STOPPING_RULES), "log.checkpoint_seconds")
"""The settings that have no effect on the generations already run."""


class Checkpoint(StoredPopulation):
    experiment: dict[str, Any]
    rules_version: int
    episodes: int
    seconds: float
    next_id: int
    data: dict[str, Any]
    champion: StoredIndividual
    validation: float | None
    log_bytes: int
    individuals_bytes: int


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.experiment = self.path / "experiment.toml"
        self.log = self.path / "log.csv"
        self.individuals = self.path / "population.csv"
        self.populations = self.path / "populations"
        self.checkpoint = self.path / "checkpoint.json"
        self.champion = self.path / "champion.json"
        self.plot = self.path / "fitness.png"
        self.founders = self.path / "start.json"
        self.lock = self.path / ".lock"

    @property
    def holds_run(self) -> bool:
        return self.experiment.exists()

    def require_run(self) -> None:
        if not self.holds_run:
            why = "it has no experiment.toml" if self.path.is_dir() else "there is no such folder"
            if (self.path / STATE).exists():
                why = "it holds a simulation; see its populations.png, and survivor.json if agents evolved"
            raise InputError(f"{self.path} is not a run folder: {why}")

    def require_empty(self) -> None:
        ours = {self.lock.name, self.experiment.name + ".partial"}
        if self.path.exists() and (not self.path.is_dir() or {p.name for p in self.path.iterdir()} - ours):
            raise InputError(f"{self.path} exists and holds no run; choose a new or empty folder")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system lifts the lock when the process ends, however it ends."""
        import filelock

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.lock).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"{self.path} is in use by a run that is still going") from None
        with lock:
            yield

    def read_settings(self) -> dict[str, Any]:
        with located(self.experiment):
            return read_toml(self.experiment)

    def read_log(self) -> list[dict[str, Any]]:
        """The complete rows of `log.csv`; a run that is going, or was killed, may end with part of one."""
        with located(self.log):
            reader = csv.reader(read_text(self.log).split("\n")[:-1])
            if next(reader, None) != list(LOG_COLUMNS):
                raise InputError(f"line 1: expected the columns {','.join(LOG_COLUMNS)}")
            try:
                return [
                    {name: kind(cell) for (name, kind), cell in zip(LOG_COLUMNS.items(), row, strict=True)}
                    for row in reader
                ]
            except (ValueError, csv.Error):
                raise InputError(f"line {reader.line_num} is damaged") from None

    def read_checkpoint(self) -> Checkpoint | None:
        if not self.checkpoint.exists():
            if self.champion.exists():
                raise InputError(
                    f"{self.checkpoint} is missing, so only the champion and the logs can be used"
                )
            return None
        with located(self.checkpoint):
            return Checkpoint(**read_json(self.checkpoint, "checkpoint"))

    def restore(self, experiment: Experiment, checkpoint: Checkpoint | None) -> Run:
        """The run as it stood at `checkpoint`."""
        run = Run(experiment, self.path)
        if checkpoint is None:
            return run
        refuse_differences(experiment, checkpoint.experiment, f"{self.path} holds a run", CHANGEABLE)
        with located(self.checkpoint):
            population = [individual.restore(run.species) for individual in checkpoint.individuals]
            run.best = checkpoint.champion.restore(run.species)
        run.state = SearchState(population, checkpoint.data)
        run.generation, run.episodes = checkpoint.generation, checkpoint.episodes
        run.seconds, run.next_id = checkpoint.seconds, checkpoint.next_id
        run.validation = FAILED if checkpoint.validation is None else checkpoint.validation
        run.logbook.extend(self.read_log()[: run.generation])
        if len(run.logbook) < run.generation:
            raise InputError(f"{self.log} has {len(run.logbook)} of the run's {run.generation} generations")
        run.stopped_by, run.score = run.rule_met(), self._read_score(run)
        return run

    def _read_score(self, run: Run) -> Score | None:
        if not self.champion.exists():
            return None
        with located(self.champion):
            stored = StoredController.read(self.champion)
            is_current = stored.score and stored.genome == run.species.to_json(run.best)
            return Score.from_json(stored.score or {}) if is_current else None


def refuse_differences(
    experiment: Experiment, stored: dict[str, Any], subject: str, allowed: tuple[str, ...] = ()
) -> None:
    differences = {key: pair for key, pair in experiment.differences(stored).items() if key not in allowed}
    if not differences:
        return
    renamed = {key: pair for key, pair in differences.items() if key.endswith(".name")}
    listed = ", ".join(
        f"{key} = {'none' if old is None else repr(old)} (not {'none' if new is None else repr(new)})"
        for key, (old, new) in (renamed or differences).items()
    )
    advice = "to begin from its population, give it as the start of a run in another folder"
    if differences.keys() <= set(CHANGEABLE):
        advice = "resume it to change when it stops, or choose another folder"
    raise InputError(f"{subject} with {listed}; {advice}")
