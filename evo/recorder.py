"""Write a run to its folder as it goes."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

from evo.folder import Checkpoint, RunFolder
from evo.generation import FAILED
from evo.populations import finite_or_none, individual_to_json, population_to_json
from evo.run import LOG_COLUMNS, Run
from genomes import InputError
from genomes.files import write_json

_INDIVIDUAL_COLUMNS = "generation,id,parent1,parent2,fitness,size"
_WORK_PER_CHECKPOINT = 10  # however large the population, checkpoints take about a tenth of the time at most


class Recorder:
    """Use it in a `with` block. Entering cuts the logs back to the checkpoint that the run goes on from."""

    def __init__(self, folder: RunFolder, run: Run, checkpoint: Checkpoint | None) -> None:
        self._folder = folder
        self._settings = run.experiment.log
        self._lengths = (checkpoint.log_bytes, checkpoint.individuals_bytes) if checkpoint else (0, 0)
        self._generation = run.generation
        self._due = 0.0

    def __enter__(self) -> Self:
        folder = self._folder
        with ExitStack() as files:
            self._log = files.enter_context(_reopen(folder.log, self._lengths[0], ",".join(LOG_COLUMNS)))
            self._individuals = None
            if self._settings.individuals:
                file = _reopen(folder.individuals, self._lengths[1], _INDIVIDUAL_COLUMNS)
                self._individuals = files.enter_context(file)
            for path in folder.populations.glob("*.json"):
                if path.stem.isdecimal() and int(path.stem) > self._generation:
                    path.unlink()
            self._files = files.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._files.close()

    def record(self, run: Run, sizes: list[int]) -> None:
        self._log.write((",".join(map(str, run.logbook[-1].values())) + "\n").encode())
        self._log.flush()
        if self._individuals:
            self._individuals.write(_individual_rows(run, sizes).encode())
        every = self._settings.populations_every
        if every and run.generation % every == 0:
            write_json(
                self._folder.populations / f"{run.generation:06}.json", "population", population_to_json(run)
            )

    def is_due(self) -> bool:
        return time.perf_counter() >= self._due

    def checkpoint(self, run: Run) -> None:
        assert run.state and run.best is not None
        began = time.perf_counter()
        content = population_to_json(run) | {
            "experiment": run.experiment.to_table(),
            "rules_version": run.experiment.task.rules_version,
            "episodes": run.episodes,
            "seconds": run.seconds,
            "next_id": run.next_id,
            "data": dict(run.state.data),
            "champion": individual_to_json(run.best, run.species),
            "validation": finite_or_none(run.validation),
            "log_bytes": _secure(self._log),
            "individuals_bytes": _secure(self._individuals) if self._individuals else 0,
        }
        write_json(self._folder.checkpoint, "checkpoint", content)
        run.champion.save(self._folder.champion)
        if interval := self._settings.checkpoint_seconds:
            self._due = began + max(interval, _WORK_PER_CHECKPOINT * (time.perf_counter() - began))


def _individual_rows(run: Run, sizes: list[int]) -> str:
    rows, generation = [], str(run.generation)
    written = {FAILED: "nan"}  # many share a fitness, and writing a float is slow
    for individual, size in zip(run.population, sizes, strict=True):
        parents, fitness = (*individual.parents, "", ""), individual.fitness.wvalues[0]
        text = written.get(fitness) or written.setdefault(fitness, repr(fitness))
        rows.append(f"{generation},{individual.id},{parents[0]},{parents[1]},{text},{size}\n")
    return "".join(rows)


def _reopen(path: Path, length: int, header: str) -> BinaryIO:
    if length and (not path.exists() or path.stat().st_size < length):
        raise InputError(f"{path} is missing or shorter than it was at the checkpoint")
    file = path.open("r+b" if length else "wb")
    if file.seek(0, os.SEEK_END) > length:
        file.truncate(file.seek(length))
    if not length:
        file.write(f"{header}\n".encode())
    return file


def _secure(file: BinaryIO) -> int:
    """Make sure that a log is on the disk before a checkpoint relies on it, and return its length."""
    file.flush()
    os.fsync(file.fileno())
    return file.tell()
