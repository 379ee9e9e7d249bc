"""What every world provides in order to run without a search."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from genomes import InputError
from genomes.files import write_atomically
from genomes.settings import Settings
from genomes.spreadsheets import csv_text
from worlds.frames import Curve, Frame, View

if TYPE_CHECKING:
    from worlds.step_mode import StepMode

MAX_CYCLES = 10**12
STATE = "simulation.npz"
"""In a folder of results, what a world that can be continued saves."""

Code = ModuleType | Mapping[str, Any] | None
"""The user's functions and classes, by name."""
ShouldStop = Callable[[], object] | None


def names_in(code: Code) -> Mapping[str, Any]:
    return vars(code) if isinstance(code, ModuleType) else code or {}


class BaseScenario(Settings):
    """How a simulation begins. A file picks the class by its `model`."""

    model: ClassVar[str]

    about: str = ""
    seed: int | None = Field(None, ge=0, lt=2**63)

    @abstractmethod
    def start(self, seed: int | None = None, code: Code = None) -> "BaseSimulation": ...

    def check(self, code: Code = None) -> None:
        """Refuse now what `start` would."""
        self.start(0, code)

    def to_table(self, names: bool = True) -> dict[str, Any]:
        """As tables and lists. With `names`, the user's functions and classes are given by name."""
        return {"model": self.model} | self.model_dump(exclude_unset=True, exclude_none=True)

    def seed_for(self, seed: int | None) -> int:
        seed = self.seed if seed is None else seed
        return secrets.randbelow(10**9) if seed is None else int(seed)


class BaseSimulation(ABC):
    """Running it again continues it."""

    title: ClassVar[str]
    layers: ClassVar[tuple[str, ...]] = ("names",)
    pace = 30.0
    scenario: Any
    seed: int
    stopped: str | None = None
    """Why it stopped before its time, if it did."""

    @property
    @abstractmethod
    def cycle(self) -> int: ...

    @property
    def remaining(self) -> int | None:
        """The cycles until the scenario ends, unless a function ends it."""
        return max(int(self.scenario.cycles) - self.cycle, 0)

    @property
    def has_ended(self) -> bool:
        return self.remaining == 0

    @abstractmethod
    def advance(self, most: int) -> None:
        """Run from one cycle to `most`, in a fraction of a second so that an interrupt is noticed."""

    def run(self, cycles: int | None = None, should_stop: ShouldStop = None) -> Self:
        """Run `cycles` more, or by default until the scenario ends."""
        if cycles is not None and not (isinstance(cycles, int | np.integer) and 0 <= cycles <= MAX_CYCLES):
            raise InputError(f"cycles = {cycles!r}: should be a whole number from 0 to {MAX_CYCLES:,}")
        left = self.remaining if cycles is None else cycles
        target, self.stopped = self.cycle + (MAX_CYCLES if left is None else left), None
        while self.cycle < target and not self.stopped and not (left is None and self.has_ended):
            if should_stop and should_stop():
                self.stopped = "interrupted"
            else:
                self.advance(1 if left is None else target - self.cycle)
        return self

    @abstractmethod
    def entities(self, kind: str | None = None) -> list[Any]:
        """The living, or those of one kind. Each has a `name`."""

    def entity(self, name: str) -> Any:
        found = next((one for one in self.entities() if one.name.lower() == str(name).lower()), None)
        if found is None:
            raise no_such_entity(name, self.entities())
        return found

    @abstractmethod
    def slots_of(self, entity: Any) -> list[str]:
        """The attributes that step mode can show."""

    @abstractmethod
    def populations(self) -> dict[str, NDArray[Any]]:
        """For each kind, the living after each cycle from 0."""

    @property
    def alive(self) -> dict[str, int]:
        return {kind: int(counts[-1]) for kind, counts in self.populations().items()}

    @property
    def survivors(self) -> dict[str, int]:
        """The living of each kind that a study compares."""
        return self.alive

    @abstractmethod
    def curves(self) -> list[Curve]:
        """What to plot against the cycle."""

    @abstractmethod
    def frame(self, view: View) -> Frame: ...

    def prepare_to_be_seen(self) -> None:  # noqa: B027
        """Called before a film or step mode shows it."""

    def step_mode(self, film: Any) -> "StepMode":
        from worlds.step_mode import StepMode

        return StepMode(film)

    def facts(self) -> dict[str, Any]:
        """What `simulate --json` prints."""
        return {"cycles": self.cycle, "seed": self.seed, "alive": self.alive, "stopped": self.stopped}

    def heading(self) -> str:
        return f"{self.title} after cycle {self.cycle:,}, seed {self.seed}" + f" ({self.stopped})" * bool(
            self.stopped
        )

    def report(self) -> str:
        return f"{self.heading()}\nalive: " + ", ".join(
            f"{kind} {count:,}" for kind, count in self.alive.items()
        )

    def populations_csv(self) -> str:
        counts = self.populations()
        return csv_text(
            ["cycle", *counts],
            zip(range(self.cycle + 1), *(c.tolist() for c in counts.values()), strict=True),
        )

    def log_csv(self) -> str:
        return self.populations_csv()

    def files(self) -> dict[str, str]:
        """The texts that a folder of results holds, by name."""
        return {"report.txt": self.report() + "\n", "populations.csv": self.populations_csv()}

    @property
    def reports_to_screen(self) -> bool:
        return True

    def own_log(self, path: Path | None) -> AbstractContextManager[object]:
        """Inside, it writes a log in the world's own format: to `path`, or where the scenario says."""
        if path:
            raise InputError(f"{path}: this world has no {path.suffix} log; give a .csv file")
        return nullcontext()

    def check_results(self) -> None:  # noqa: B027
        """Refuse before the run what `write_results` would after it."""

    def write_results(self, folder: Path | None) -> None:
        """Into `folder`, if there is one, and wherever the scenario says."""
        if folder:
            for name, text in self.files().items():
                write_atomically(folder / name, text)

    def __repr__(self) -> str:
        return self.report()


def no_such_entity(name: str | int, living: list[Any]) -> InputError:
    some = ", ".join(one.name for one in living[:5])
    return InputError(f"no living entity is called {name!r}" + f"; some are {some}" * bool(some))
